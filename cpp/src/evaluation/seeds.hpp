#pragma once

#include <cstdint>

#include "problem/problem.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {

/// The seed for an objective's own random numbers. A generation shares that of `repeat` 0. It lies
/// in [1, 2^31), since many programs take a signed 32-bit seed and read 0 as "none".
inline std::uint32_t objective_seed(const Problem& problem, Index generation, Index repeat = 0) {
  const Stream stream{problem.seed(), static_cast<std::uint64_t>(generation), objective_channel};
  return static_cast<std::uint32_t>(1 + random_words(stream, repeat).a % 0x7FFFFFFFU);
}

}  // namespace natevo::detail
