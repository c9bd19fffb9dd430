#pragma once

#include <algorithm>
#include <vector>

#include "evaluation/moments.hpp"
#include "evaluation/outcomes.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {

/// A generation that shares a seed is lucky or unlucky as a whole, and its own spread does not show
/// that. So the level of a search, and its error, come from the averages of several generations.
class SharedLuck {
 public:
  /// Takes a generation's own estimate, and returns that of the search.
  Estimate average_out(const Estimate& own, Index generation) {
    latest_ = own;
    generation_ = generation;
    if (levels_.size() >= 2 * most_levels) levels_.erase(levels_.begin());
    levels_.push_back(own.quality.value);
    if (!std::isfinite(own.quality.value)) return own;
    // The earlier half is mostly the way down.
    const Moments moments = finite_moments(std::span(levels_).last((levels_.size() + 1) / 2));
    Estimate found{own.quality, moments.count < least_levels ? HUGE_VAL : moments.error()};
    found.quality.value = moments.mean;
    return found;
  }
  void restart() { levels_.clear(); }

  /// What the last generation gave under its own seed.
  const Estimate& latest() const { return latest_; }
  Index generation() const { return generation_; }

  void visit(StateVisitor& visitor) {
    visit_sized(visitor, "levels", levels_);
    visit_part(visitor, "latest", latest_.quality);
    visitor("latest_error", latest_.error);
    visitor.counter("generation", generation_);
  }

 private:
  /// Fewer than the least say too little about their own spread.
  static constexpr std::size_t least_levels = 5, most_levels = 32;

  std::vector<double> levels_;
  Estimate latest_;
  Index generation_ = 0;
};

}  // namespace natevo::detail
