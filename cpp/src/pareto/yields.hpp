#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "pareto/chance.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {

/// What each of several ways has lately gained per evaluation.
template <std::size_t count>
class Yields {
 public:
  using Shares = std::array<double, count>;

  /// A way's share goes with this power of its yield.
  explicit Yields(double power) : power_(power) {}

  /// `memory` is the number of evaluations over which the past fades.
  void note(std::size_t way, double gain, double memory) {
    for (double& sum : gains_) sum *= 1 - 1 / memory;
    for (double& sum : uses_) sum *= 1 - 1 / memory;
    // One lucky point must not decide alone.
    gains_[way] += std::pow(gain, 0.7);
    uses_[way] += 1;
  }

  /// Draws a way by its yield. `floors` are shares that each has besides.
  std::size_t draw(const Shares& floors, Chance& chance) const {
    Shares shares{};
    for (std::size_t way = 0; way < count; ++way) {
      shares[way] = std::pow(gains_[way] / (uses_[way] + 1), power_);
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 1e-300);
    for (std::size_t way = 0; way < count; ++way) shares[way] = shares[way] / total + floors[way];
    std::partial_sum(shares.begin(), shares.end(), shares.begin());
    const double drawn = chance.uniform() * shares.back();
    return std::count_if(shares.begin(), shares.end() - 1,
                         [&](double sum) { return sum <= drawn; });
  }

  void visit(StateVisitor& visitor) {
    visit_advisory(visitor, "gains", gains_);
    visit_advisory(visitor, "uses", uses_);
  }

 private:
  double power_;
  Shares gains_{}, uses_{};
};

}  // namespace natevo::detail
