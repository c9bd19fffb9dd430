#pragma once

#include <algorithm>
#include <span>
#include <variant>

namespace natevo::detail {

/// Where points are written, in the float type of the caller.
using Buffer = std::variant<double*, float*>;

inline void store(std::span<const double> numbers, Buffer out) {
  std::visit(
      [&]<class Out>(Out* at) {
        std::ranges::transform(numbers, at, [](double x) { return static_cast<Out>(x); });
      },
      out);
}

}  // namespace natevo::detail
