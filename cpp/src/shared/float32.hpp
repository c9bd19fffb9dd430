#pragma once

#include <cmath>
#include <limits>

namespace natevo::detail {

/// A value that has no more digits was most likely computed in float32.
inline bool is_float32(double x) {
  return std::abs(x) <= std::numeric_limits<float>::max() && static_cast<float>(x) == x;
}

}  // namespace natevo::detail
