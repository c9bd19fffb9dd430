// What ask and tell share with minimize.
#pragma once

#include <span>
#include <vector>

#include "natevo/options.hpp"
#include "shared/errors.hpp"
#include "shared/index.hpp"

namespace natevo::detail {

/// The number of rows in a buffer of `size` numbers that is to be filled from row `first`.
inline Index checked_rows(std::size_t first, std::size_t size, std::size_t columns,
                          std::size_t rows) {
  const std::size_t count = size / columns;
  if (count * columns != size)
    reject("out has ", size, " entries, but it must hold whole rows of ", columns);
  if (first > rows || count > rows - first) {
    reject("rows ", first, " to ", first + count, " were asked for, but there are only ", rows);
  }
  return static_cast<Index>(count);
}

inline void call_constraints(const std::vector<Constraint>& constraints, std::span<const double> x,
                             std::span<double> out) {
  for (std::size_t k = 0; k < constraints.size(); ++k) {
    // The run computes the linear ones.
    if (!constraints[k].coefficients.empty()) continue;
    if (!constraints[k].function)
      reject("constraint ", k,
             " has no function, so its values must be passed to tell (an Outcome's own constraints "
             "are not declared)");
    out[k] = constraints[k].function(x);
  }
}

}  // namespace natevo::detail
