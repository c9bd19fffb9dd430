#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "shared/strategy.hpp"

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

/// What stays the same while a Monitor watches.
struct Watch {
  Index variables;
  Index popsize;
  double patience;
  /// Some variable is continuous, so that the spread can converge.
  bool has_reals;
  /// The run answers stagnation with a narrower spread or more samples, so it should hear early.
  bool has_remedy;
};

/// The stopping rules for one search. They compare values only with each other and spreads only
/// with the mean and the start, so none depends on the scale of f or x.
class Monitor {
 public:
  explicit Monitor(const Watch& watch);

  /// Takes the best and the median value of a generation with a finite value. `incumbent` is a
  /// value that makes the search pointless if it cannot be reached, or +inf. While `hold` is set, a
  /// narrow spread does not end the search.
  Verdict observe(double best, double median, const Spread& spread, double incumbent, bool hold);

  /// Gives a search that has stagnated a new chance, unless it is too old for one.
  bool forgive() {
    idle_ = 0;
    return age_ < most_generations_;
  }
  double lowest() const { return lowest_; }
  /// How far the values have come down since the first generation.
  double progress() const { return first_median_ - lowest_; }

  void visit(StateVisitor& visitor);

 private:
  /// Generations in a row whose best and median values all lie close together.
  struct Streak {
    double low = HUGE_VAL, high = -HUGE_VAL;
    Index length = 0;

    template <class Tolerance>
    void extend(double best, double median, const Tolerance& tolerance);
    void visit(StateVisitor& visitor);
  };

  bool stagnated(double best, double median, const Spread& spread);
  /// Whether a search that cannot go on has ended at the limit of its precision.
  bool at_resolution(const Spread& spread, double relative_gap) const;

  Watch watch_;
  /// Generations per block, and between the samples taken from it.
  Index block_, stride_;
  Index most_generations_;

  Index age_ = 0;
  double first_median_ = 0, lowest_ = HUGE_VAL;
  /// The distance from best to median: the latest that was not 0, and the largest.
  double last_gap_ = 0, widest_gap_ = 0;
  Streak level_, close_, hopeless_;
  static constexpr Index most_samples = 32;
  std::array<double, most_samples> bests_{}, medians_{};
  double best_record_ = HUGE_VAL, median_record_ = HUGE_VAL, coarseness_record_ = HUGE_VAL;
  Index idle_ = 0;
};

}  // namespace natevo::detail
