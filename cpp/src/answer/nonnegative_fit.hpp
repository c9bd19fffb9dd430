#pragma once

#include <span>
#include <vector>

namespace natevo::detail {

/// The weights >= 0 with which a sum of the columns comes nearest to the target (Lawson and Hanson,
/// 1974, chapter 23). A column that is not finite, or that others all but span, gets none.
std::vector<double> nonnegative_fit(std::span<const std::vector<double>> columns,
                                    std::span<const double> target);

}  // namespace natevo::detail
