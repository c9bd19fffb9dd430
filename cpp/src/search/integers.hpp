#pragma once

#include <vector>

#include "problem/space.hpp"

namespace natevo::detail {

/// What a method for reals needs in order to search coordinates that are rounded.
class Integers {
 public:
  Integers(const Space& space, Index popsize);

  /// Strategy::update. Once all integers rest on their margins, it adds a step for the reals'
  /// spread.
  bool update(Strategy& strategy, const Ranking& ranking, bool adapt_spread);
  /// Widens each integer that has become so narrow that its samples would all round to one value,
  /// after which it could never move again.
  void keep_margins(Strategy& strategy);
  /// Notes where the integers stand, for round().
  void measure(const Strategy& strategy);
  /// Moves an unfolded sample to where it was evaluated.
  void round(double* sample) const;

 private:
  /// The share of coordinate j that rounds to the value at the mean.
  double step(Index j) const;
  /// The natural gradient for the logarithm of the variance of the reals.
  double spread_gradient(Strategy& strategy, const Ranking& ranking);

  const Space& space_;
  /// The least standard deviation, in steps.
  double margin_ = 0;
  std::vector<Index> reals_;
  /// As last measured.
  std::vector<double> mean_, folded_mean_, deviations_;
  std::vector<double> by_rank_, w_, row_, selected_, all_;
};

}  // namespace natevo::detail
