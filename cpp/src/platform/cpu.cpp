// Chooses the instruction set, from baseline code.
#include "shared/backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "natevo/build_info.hpp"
#include "platform/processor.hpp"
#include "shared/errors.hpp"

namespace natevo::detail {

namespace baseline {
extern const Backend table;
}
namespace avx2 {
extern const Backend table;
}
namespace avx512 {
extern const Backend table;
}

namespace {

struct Build {
  std::string_view name;
  /// Null if it was not compiled or this CPU cannot run it.
  const Backend* table = nullptr;
};

std::array<Build, 3> builds() {
  std::array<Build, 3> all{{{"baseline"}, {"avx2"}, {"avx512"}}};
#ifdef NATEVO_HAS_baseline
  all[0].table = &baseline::table;
#endif
#ifdef NATEVO_HAS_avx2
  if (runs_avx2()) all[1].table = &avx2::table;
#endif
#ifdef NATEVO_HAS_avx512
  if (runs_avx512()) all[2].table = &avx512::table;
#endif
  return all;
}

Build choose() {
  const char* variable = std::getenv("NATEVO_INSTRUCTION_SET");  // NOLINT(concurrency-mt-unsafe)
  std::string widest = variable == nullptr || *variable == 0 ? "avx512" : variable;
  std::erase(widest, '-');
  for (char& letter : widest)
    letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter);

  Build chosen;
  for (const Build& build : builds()) {
    if (build.table != nullptr) chosen = build;
    if (build.name != widest) continue;
    if (chosen.table == nullptr)
      reject("this library has no build up to ", widest, " for this CPU");
    return chosen;
  }
  reject("NATEVO_INSTRUCTION_SET is \"", widest, "\", but it must be baseline, avx2 or avx512");
}

const Build& chosen_build() {
  static const Build chosen = choose();
  return chosen;
}

}  // namespace

const Backend& backend() { return *chosen_build().table; }

}  // namespace natevo::detail

namespace natevo {

BuildInfo build_info() {
  const auto& eigen = detail::backend().eigen_version;
  BuildInfo info{.version = NATEVO_VERSION,
                 .compiler = NATEVO_COMPILER,
                 .eigen = detail::text(eigen[0], ".", eigen[1], ".", eigen[2]),
                 .instruction_set = std::string(detail::chosen_build().name),
                 .available = {}};
  for (const detail::Build& build : detail::builds()) {
    if (build.table != nullptr) info.available.emplace_back(build.name);
  }
  return info;
}

}  // namespace natevo
