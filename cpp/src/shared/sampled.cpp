#include "shared/sampled.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace natevo::detail {

Index sampled_popsize(Index parameters) { return std::clamp<Index>(parameters + 1, 12, 256); }

SampledStep sampled_step(const NES& settings, Index parameters, Index popsize) {
  // The noise in a step has a squared length of about parameters / popsize.
  const double share = static_cast<double>(popsize) / static_cast<double>(parameters);
  return {
      .learning_rate = settings.learning_rate.value_or(std::min(1.0, 0.5 * std::sqrt(share))),
      .damping = settings.damping.value_or(0.3),
      .max_step = settings.max_step.value_or(settings.shaping == Shaping::raw ? HUGE_VAL : 1.0)};
}

double plain_rate(Index parameters, Index popsize) {
  return 0.5 *
         std::min(1.0, std::sqrt(static_cast<double>(popsize) / static_cast<double>(parameters)));
}

void sampled_utilities(const Ranking& ranking, Shaping shaping, bool baseline,
                       const double* by_rank, double* a) {
  const auto n = static_cast<double>(ranking.size);
  double* const end = a + ranking.size;
  if (shaping == Shaping::rank) {
    ranking.assign(by_rank, a);
    std::transform(a, end, a, [n](double w) { return n * w - 1; });
    return;
  }
  ranking.raw_utilities(a);
  const double mean = baseline ? std::accumulate(a, end, 0.0) / n : 0.0;
  std::transform(a, end, a, [mean](double value) { return value - mean; });
}

}  // namespace natevo::detail
