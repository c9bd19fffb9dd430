#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace natevo {

/// All that one simulation gives: a value or residuals, and any constraints. The first outcome of
/// a run fixes the sizes. A number that is not finite marks a failed evaluation, and an outcome
/// that has failed may leave out the rest.
struct Outcome {
  std::optional<double> value{};
  /// Their sum of squares is the value.
  std::vector<double> residuals{};
  /// A point is feasible where these are >= 0 and == 0.
  std::vector<double> inequalities{};
  std::vector<double> equalities{};
  /// If the residuals are an array with other than one axis, its extents. The result repeats them.
  std::vector<std::size_t> residual_shape{};
  /// Those of several objectives, in place of `value`.
  std::vector<double> values{};
};

}  // namespace natevo
