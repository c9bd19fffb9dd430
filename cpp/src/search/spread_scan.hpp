#pragma once

#include <cmath>

#include "shared/state.hpp"

namespace natevo::detail {

/// While all values are failures, or all equal from the start, the spread may be far too wide or
/// too narrow. This tries 1/4, 4, 1/16, 16, ... times the spread.
class SpreadScan {
 public:
  /// Some generation has had values that differed.
  bool informed() const { return informed_; }
  /// The last generation did not go to note_blind().
  bool idle() const { return blind_generations_ == 0; }

  void note_informed() {
    blind_generations_ = 0;
    informed_ = true;
  }
  /// Counts a generation that said nothing, and returns whether it is time to change the spread.
  bool note_blind() {
    ++blind_generations_;
    return attempt() >= 1;
  }
  /// From the spread of the last attempt to that of this one. After the last it is as at the start.
  double factor(bool only_narrower) const {
    const auto exponent = [&](Index k) {
      if (k > attempts) return Index{0};
      if (only_narrower) return -k;
      return k % 2 == 1 ? -(k + 1) / 2 : k / 2;
    };
    return std::pow(4.0, static_cast<double>(exponent(attempt()) - exponent(attempt() - 1)));
  }
  bool exhausted() const { return attempt() > attempts; }

  void visit(StateVisitor& visitor) {
    visitor.counter("blind_generations", blind_generations_);
    visitor("informed", informed_);
  }

 private:
  static constexpr Index attempts = 24;
  /// With many failures, so many generations of nothing else can come by chance.
  static constexpr Index by_chance = 8;

  Index attempt() const { return blind_generations_ - (informed_ ? by_chance : 1); }

  Index blind_generations_ = 0;
  bool informed_ = false;
};

}  // namespace natevo::detail
