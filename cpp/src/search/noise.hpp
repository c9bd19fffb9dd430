#pragma once

#include <cmath>
#include <optional>

#include "evaluation/budget.hpp"
#include "problem/catalog.hpp"
#include "search/verdict.hpp"

namespace natevo::detail {

/// Sets the population and the spread of a noisy search. It compares how far the values fall from
/// one block of generations to the next with how much they vary within a generation.
class NoiseControl {
 public:
  struct Advice {
    Index popsize;
    /// A factor for the spread.
    std::optional<double> stretch{};
    Verdict verdict = Verdict::none;
  };

  /// Refers to both.
  NoiseControl(const Recipe& recipe, const Budget& budget) : recipe_(recipe), budget_(budget) {}

  /// Takes a generation with a finite value, and the average standard deviation.
  Advice observe(const Ranking& ranking, Index variables, double spread);
  /// Noise has led the search to a population at which a run without a budget ends.
  bool averaged(Index popsize) const;

  void visit(StateVisitor& visitor);

 private:
  enum class Trend : std::uint8_t {
    unclear,
    /// Progress is plain, so fewer samples will do.
    falling,
    /// It calls for more samples. Noise lets a search narrow until it sees nothing else, so it also
    /// calls for a wider spread.
    stalled,
    /// The wider spread has moved the values more than the noise did, so it was not needed.
    overshot,
  };

  Advice with_shared_seed(Trend trend, Index popsize);
  Trend trend(const Ranking& ranking, Index block, double spread);
  Index ample_popsize() const;
  bool stalls_are_noise() const;

  const Recipe& recipe_;
  const Budget& budget_;
  /// Generations since the last trend.
  Index age_ = 0;
  /// Averages over this block of a generation's centre and range, and the last block's centre.
  double level_ = 0, range_ = 0, last_level_ = 0;
  /// The range at a stall, until the generation after it.
  double stalled_range_ = HUGE_VAL;
  /// The level at the last stall, and the spread after it, unless that was taken back.
  double stalled_level_ = HUGE_VAL, widened_ = 0, widening_ = 1;
  /// Stalls in a row at which a wider spread was not needed, so that noise was not their cause.
  Index needless_widenings_ = 0;
  /// With a shared seed: the range when it last changed much at a stall, and the stalls since.
  double record_range_ = HUGE_VAL;
  Index idle_stalls_ = 0;
};

}  // namespace natevo::detail
