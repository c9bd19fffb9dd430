#pragma once

#include <cstdint>

#include "shared/index.hpp"

namespace natevo::detail {

/// The outcome of a generation, as a method sees it. It holds at least two different values.
struct Ranking {
  Index size = 0;
  /// How many values are finite.
  Index finite = 0;
  /// By sample, to be minimised. A failed evaluation is +inf.
  const double* values = nullptr;
  /// The samples, best first.
  const std::int32_t* order = nullptr;
  bool has_ties = false;

  /// Gives each sample the weight of its rank; tied samples share the mean of theirs. With
  /// `failure_keys` (by sample), failed evaluations rank by that key, smallest first.
  void assign(const double* by_rank, double* by_sample, const double* failure_keys = nullptr) const;

  /// The utilities a of the search gradient mean(a * score), by sample: the values negated, with
  /// a failure counted as the worst of the others.
  void raw_utilities(double* by_sample) const;
};

/// h_i = max(0, ln(n/2 + 1) - ln i) scaled to sum to 1, for ranks i = 1..n.
void log_rank_weights(Index count, double* weights);

/// 4 + floor(3 ln d).
Index default_popsize(Index dimension);

}  // namespace natevo::detail
