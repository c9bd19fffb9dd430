#include "run/integer_margin.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace natevo::detail {
namespace {

/// The q with P(z > q) = chance, for a chance below one half. Newton's method on the convex tail.
double upper_quantile(double chance) {
  double q = 0;
  for (int i = 0; i < 30; ++i) {
    const double density = std::exp(-q * q / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double step = (std::erfc(q / std::numbers::sqrt2) / 2 - chance) / density;
    q += step;
    if (step < 1e-3) break;
  }
  return q;
}

}  // namespace

void keep_integer_margins(Strategy& strategy, const Space& space, const Problem& problem,
                          Index popsize) {
  const Index d = space.dimension();
  std::vector<double> mean(d);
  std::vector<double> deviations(d);
  strategy.mean(0, d, mean.data());
  strategy.deviations(0, d, deviations.data());
  space.fold(0, mean);
  // Each neighbouring value keeps this chance, so about two samples a generation try one.
  const double q = upper_quantile(std::min(0.1, 1 / static_cast<double>(d * popsize)));

  for (const Index j : space.integers()) {
    const auto [low, high] = problem.bounds(space.variable(j));
    const double value = space.value(j, mean[j]);
    const double up = value < high ? space.folded(j, value + 0.5) - mean[j] : 0.0;
    const double down = value > low ? mean[j] - space.folded(j, value - 0.5) : 0.0;
    const double least = std::max(up, down) / q;
    if (deviations[j] < least) strategy.stretch(j, 1, least / deviations[j]);
  }
}

}  // namespace natevo::detail
