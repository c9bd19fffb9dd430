#pragma once

#include <string>
#include <vector>

namespace natevo {

struct BuildInfo {
  std::string version;
  std::string compiler;
  std::string eigen;
  /// The build in use: the widest that this CPU runs, unless the environment variable
  /// NATEVO_INSTRUCTION_SET (read once, at first use) names a narrower one.
  std::string instruction_set;
  /// The builds that this CPU can run, narrowest first: "baseline", "avx2", "avx512".
  std::vector<std::string> available;
};

BuildInfo build_info();

}  // namespace natevo
