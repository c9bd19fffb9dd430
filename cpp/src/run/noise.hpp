#pragma once

#include <cmath>
#include <cstdint>

#include "shared/ranking.hpp"
#include "shared/state.hpp"

namespace natevo::detail {

/// Tells whether noise hides the progress of a search. It compares how far the values fall from one
/// block of generations to the next with how much they vary within a generation.
class NoiseWatch {
 public:
  enum class Advice : std::uint8_t {
    keep,
    /// Progress is plain, so fewer samples will do.
    shrink,
    /// Noise lets a search narrow until it sees nothing else, so this also calls for a wider
    /// spread.
    grow,
    /// The wider spread has moved the values more than the noise did, so it was not needed.
    narrow,
  };

  /// Takes a generation with a finite value. `block` may change only after advice.
  Advice observe(const Ranking& ranking, Index block, double spread);
  /// The factor by which the last stall called for a wider spread.
  double widening() const { return widening_; }

  /// Stalls in a row at which a wider spread was not needed, so that noise was not their cause.
  Index rebuffs() const { return rebuffs_; }

  void visit(StateVisitor& visitor);

 private:
  /// Generations since the last advice.
  Index age_ = 0;
  /// Averages over this block of a generation's centre and range, and the last block's centre.
  double level_ = 0, range_ = 0, last_level_ = 0;
  /// The range at a stall, until the generation after it.
  double stalled_range_ = HUGE_VAL;
  /// The level at the last stall, and the spread after it, unless that was taken back.
  double stalled_level_ = HUGE_VAL, widened_ = 0, widening_ = 1;
  Index rebuffs_ = 0;
};

}  // namespace natevo::detail
