#pragma once

#include <span>
#include <vector>

#include "run/run.hpp"

namespace natevo::detail {

/// Whether the objective and the constraints still give what a checkpoint says, at its best point.
/// One evaluation that agrees settles it. One that does not is repeated, to tell a change from
/// noise.
class Verification {
 public:
  /// The run has an answer, and outlives this.
  explicit Verification(const Run& run);

  void point(Buffer out) const { store(point_, out); }
  std::uint32_t seed() const { return seed_; }
  void record(const Outcome& given, std::span<const double> declared);
  Index evaluations() const { return evaluations_; }
  /// False if it needs another evaluation. Throws CheckpointError if the functions have changed.
  bool passed() const;

 private:
  /// A saved number, and the range of what the new evaluations gave for it.
  struct Comparison {
    double saved;
    /// The least difference that counts.
    double allowance;
    double low = HUGE_VAL, high = -HUGE_VAL;

    bool agrees(double ranges) const;
  };

  const Problem& problem_;
  std::vector<double> point_;
  std::uint32_t seed_;
  /// The value, the violation, and then each constraint if the checkpoint has them.
  std::vector<Comparison> comparisons_;
  /// How far the first generation's median lay from the saved value.
  double descent_ = 0;
  Index evaluations_ = 0, failures_ = 0;
};

}  // namespace natevo::detail
