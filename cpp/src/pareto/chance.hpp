#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "shared/index.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {

/// The random numbers for one proposal. They follow from the seed and its number.
class Chance {
 public:
  Chance(std::uint64_t seed, Index number)
      : stream_{seed, static_cast<std::uint64_t>(number), pareto_channel} {}

  std::uint64_t bits() {
    if (used_ % words_.size() == 0) {
      const Words drawn = random_words(stream_, used_);
      words_ = {drawn.a, drawn.b, drawn.c, drawn.d};
    }
    return words_[used_++ % words_.size()];
  }
  /// On [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform()); }
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  Stream stream_;
  std::array<std::uint64_t, 4> words_{};
  std::uint64_t used_ = 0;
};

}  // namespace natevo::detail
