#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {

Plan plan(const ArchiveNES& /*settings*/, Index /*d*/) {
  return {.objection = "archive-nes is not built yet"};
}

}  // namespace natevo::detail::NATEVO_ISA
