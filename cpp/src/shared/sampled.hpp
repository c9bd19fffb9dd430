// The defaults of "nes" and "search-gradient", the same for the Gaussian and for a user's own
// distribution.
#pragma once

#include "natevo/methods.hpp"
#include "shared/ranking.hpp"

namespace natevo::detail {

struct SampledStep {
  double learning_rate;
  double damping;
  /// The longest step in the Fisher metric; may be infinite.
  double max_step;
};

Index sampled_popsize(Index parameters);
SampledStep sampled_step(const NES& settings, Index parameters, Index popsize);

/// The rate of "search-gradient" when none is given, with each parameter in its own units.
double plain_rate(Index parameters, Index popsize);

/// a, by sample, for the gradient mean(a * score). `by_rank` holds the log-rank weights.
void sampled_utilities(const Ranking& ranking, Shaping shaping, bool baseline,
                       const double* by_rank, double* a);

}  // namespace natevo::detail
