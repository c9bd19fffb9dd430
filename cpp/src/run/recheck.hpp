#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "shared/state.hpp"

namespace natevo::detail {

/// A search can shrink onto a sharp ridge as it does onto a minimum. Near a smooth minimum the
/// values differ by the square of the spread; where they differ in proportion to it, convergence
/// is believed only once a second search, started from the best point, ends at the same value.
/// The same goes for a search whose shape may be degenerate, because it had all but collapsed
/// before or has shrunk against failures, for one that was creeping along a valley that its shape
/// does not fit, and for one that has left a better point behind.
class Recheck {
 public:
  enum class Outcome : std::uint8_t { believed, again, unconfirmed };

  /// The spread of a second search, in units of sigma0.
  static constexpr double width = 1e-3;

  /// Takes a generation's best, median and worst value, and the average standard deviation.
  void observe(double best, double median, double worst, double spread);
  /// Whether the present search is there to check an earlier one.
  bool active() const { return attempts_ > 0; }
  /// Judges a search that has ended; `lowest` is the run's best value. If `persist` is false, a
  /// second search that has not lowered it is not repeated.
  /// Values within `least_slack` of each other count as the same. A search was creeping if its
  /// median came down by more than `most_descent` gaps while the gap fell a hundredfold.
  Outcome conclude(double lowest, bool converged, bool persist, double least_slack,
                   double most_descent);

  void visit(StateVisitor& visitor);

 private:
  bool doubtful(double most_descent) const;
  /// The spread fell, but the values neither fell nor drew together, as under noise.
  bool futile() const;
  std::size_t oldest() const { return spreads_[2] > 0 ? 2 : 1; }

  /// The last generation's best value, and the distance from best to median, smoothed.
  double latest_ = 0, gap_ = 0;
  /// How things stood when the spread last fell a hundredfold, and the two times before.
  std::array<double, 3> spreads_{}, gaps_{}, medians_{};
  /// The least spread after such a fall.
  double narrowest_ = HUGE_VAL;
  /// The spread has since been a thousand times that, or evaluations failed after two falls.
  bool degenerate_ = false;
  /// How things stood when the gap last changed a hundredfold, and how many such gaps the median
  /// came down in the stage before.
  double stage_gap_ = 0, stage_median_ = 0, stage_descent_ = 0;
  /// The most in any stage.
  double longest_descent_ = 0;
  Index attempts_ = 0;
  /// The value to confirm, and how near counts as the same.
  double claim_ = HUGE_VAL, slack_ = 0;
};

}  // namespace natevo::detail
