#pragma once

#include <cmath>
#include <span>

namespace natevo::detail {

struct Moments {
  double count = 0;
  double mean = 0;
  /// The sample standard deviation; 0 for fewer than two numbers.
  double deviation = 0;

  /// The standard error of the mean.
  double error() const { return count > 1 ? deviation / std::sqrt(count) : HUGE_VAL; }
};

/// The moments of the finite numbers, by Welford's recurrence.
inline Moments finite_moments(std::span<const double> numbers) {
  Moments found;
  double squares = 0;
  for (const double number : numbers) {
    if (!std::isfinite(number)) continue;
    const double offset = number - found.mean;
    found.mean += offset / ++found.count;
    squares += offset * (number - found.mean);
  }
  if (found.count > 1) found.deviation = std::sqrt(squares / (found.count - 1));
  return found;
}

}  // namespace natevo::detail
