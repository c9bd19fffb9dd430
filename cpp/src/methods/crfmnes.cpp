#include "methods/crfmnes.hpp"

#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {

Plan plan(const CRFMNES& /*settings*/, Index d) {
  return {.create = create<Crfmnes, CRFMNES>,
          .footprint = [](double dimension, double /*popsize*/) { return 10 * dimension; },
          .popsize = default_popsize(d),
          .least_popsize = 4,
          .least_dimension = 2,
          .mirrored = true,
          .linear = true};
}

}  // namespace natevo::detail::NATEVO_ISA
