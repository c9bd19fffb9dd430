#include "run/integer_margin.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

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

IntegerMargin::IntegerMargin(const Space& space, Index popsize) : space_(space) {
  if (space.integers().empty()) return;
  const Index d = space.dimension();
  // So that about two samples a generation try a neighbouring value.
  reach_ = upper_quantile(std::min(0.1, 1 / static_cast<double>(d * popsize)));
  mean_.resize(d);
  deviations_.resize(d);
}

void IntegerMargin::measure(const Strategy& strategy) {
  if (mean_.empty()) return;
  strategy.mean(0, space_.dimension(), mean_.data());
  strategy.deviations(0, space_.dimension(), deviations_.data());
  space_.fold(0, mean_);
}

double IntegerMargin::step(Index j) const {
  return space_.is_log(j) ? std::log1p(1 / (space_.value(j, mean_[j]) - 0.5)) : 1.0;
}

void IntegerMargin::keep(Strategy& strategy) {
  measure(strategy);
  for (const Index j : space_.integers()) {
    const double least = step(j) / (2 * reach_);
    if (deviations_[j] < least) strategy.stretch(j, 1, least / deviations_[j]);
  }
}

bool IntegerMargin::narrow(const Strategy& strategy) {
  measure(strategy);
  return std::ranges::all_of(space_.integers(), [&](Index j) { return deviations_[j] < step(j); });
}

}  // namespace natevo::detail
