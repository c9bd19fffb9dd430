#pragma once

#include <cmath>
#include <span>

#include "shared/errors.hpp"

namespace natevo::detail {

inline void check_finite(std::string_view name, std::span<const double> numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!std::isfinite(numbers[i]))
      reject("entry ", i, " of ", name, " is ", numbers[i], ", but it must be finite");
  }
}

/// Refuses a matrix that is too large before it is allocated.
inline void check_size(std::string_view name, std::size_t rows, std::size_t columns,
                       std::size_t element_size = sizeof(double), std::string_view advice = "") {
  constexpr double most_gibibytes = 16;
  const double gibibytes = static_cast<double>(rows) * static_cast<double>(columns) *
                           static_cast<double>(element_size) / (1U << 30U);
  if (gibibytes <= most_gibibytes) return;
  reject(name, " of shape (", rows, ", ", columns, ") would take ", std::ceil(gibibytes),
         " GiB, but the limit is ", most_gibibytes, " GiB", advice);
}

}  // namespace natevo::detail
