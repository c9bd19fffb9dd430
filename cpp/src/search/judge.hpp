#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "search/verdict.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

/// What stays the same while a Judge watches.
struct Conditions {
  Index variables;
  Index popsize;
  /// Plan::patience.
  double patience = 1;
  /// Some variable is continuous, so that the spread can converge.
  bool has_reals = true;
  /// The search answers stagnation with a narrower spread or more samples, so it should hear early.
  bool has_remedy = false;
  /// Under constraints the merits can rest for long while their weights adapt.
  bool constrained = false;
  /// The width, in resolutions, that is enough for a search that closes in steadily.
  double enough_width = 1;
};

/// A generation that has a finite value. The distance from `best` to `median` is its gap.
struct Observation {
  double best, median;
  Spread spread;
  /// A value that makes the search pointless if it cannot be reached.
  double incumbent = HUGE_VAL;
  /// The target, or NaN.
  double goal = std::nan("");
};

/// The stopping rules for one search. Verdict::converged is a claim, for the check of the answer to
/// test. The rules compare values only with each other and spreads only
/// with the mean and the start, so none depends on the scale of f or x.
class Judge {
 public:
  explicit Judge(const Conditions& conditions);

  Verdict observe(const Observation& seen);
  /// A value from outside the generations.
  void note(double value) {
    if (lowest_ == HUGE_VAL) first_value_ = value;
    lowest_ = std::min(lowest_, value);
  }
  /// While the target is this near, a narrow spread does not end the search.
  static bool goal_is_near(const Observation& seen);

  /// Gives a search that has stagnated a new chance, unless it is too old for one.
  bool forgive() {
    idle_blocks_ = 0;
    return !too_old();
  }
  /// It has crept for so long that another search would too.
  bool too_old() const { return age_ >= most_generations_; }
  double lowest() const { return lowest_; }
  /// How far the values have come down since the first value or median.
  double progress() const { return first_value_ - lowest_; }

  void visit(StateVisitor& visitor);

 private:
  /// Generations in a row whose best and median values all lie close together.
  struct Streak {
    double low = HUGE_VAL, high = -HUGE_VAL;
    Index length = 0;

    template <class Tolerance>
    void extend(const Observation& seen, const Tolerance& tolerance);
    void visit(StateVisitor& visitor);
  };

  /// The values come down only as the spread does, so the minimum lies within a few spreads.
  bool closes_in(const Observation& seen);
  bool underflows() const;
  Verdict judge_level_values(const Observation& seen);
  Verdict judge_block(const Observation& seen);
  /// The values have drawn together, so where they stop falling is a bottom and not a plateau.
  bool descended() const;

  Conditions conditions_;
  /// Generations per block, and between the samples taken from it.
  Index block_, stride_;
  Index most_generations_;

  Index age_ = 0;
  double first_value_ = 0, lowest_ = HUGE_VAL;
  /// The latest gap that was not 0, and the largest.
  double last_gap_ = 0, widest_gap_ = 0;
  /// How things stood when the width last changed tenfold.
  double stage_width_ = 0, stage_median_ = 0, stage_gap_ = 0;
  /// The stages in a row in which it has closed in.
  Index steady_stages_ = 0;
  Streak level_, hopeless_;
  static constexpr Index most_samples = 32;
  std::array<double, most_samples> bests_{}, medians_{};
  double best_record_ = HUGE_VAL, median_record_ = HUGE_VAL, width_record_ = HUGE_VAL;
  /// The level of the blocks' medians, and the age at which they came to it.
  double floor_ = HUGE_VAL;
  Index floor_since_ = 0;
  Index idle_blocks_ = 0;
};

}  // namespace natevo::detail
