#pragma once

#include <cstdint>

namespace natevo::detail {

/// How one search ended. The numbers are part of the checkpoint format.
enum class Verdict : std::uint8_t {
  none = 0,
  converged = 1,
  flat = 2,
  stagnated = 3,
  diverged = 4,
  no_finite_value = 5,
  /// It is settling on a value worse than an earlier search found.
  outdone = 6,
  /// The method's state is no longer finite.
  broken = 7,
  singular = 8,
};

}  // namespace natevo::detail
