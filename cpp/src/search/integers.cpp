#include "search/integers.hpp"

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

Integers::Integers(const Space& space, Index popsize) : space_(space) {
  if (space.integers().empty()) return;
  const Index d = space.dimension();
  // So that about two samples a generation try a neighbouring value.
  margin_ = 0.5 / upper_quantile(std::min(0.1, 1 / static_cast<double>(d * popsize)));
  for (Index j = 0; j < d; ++j) {
    if (!space.is_integer(j)) reals_.push_back(j);
  }
  mean_.resize(d);
  deviations_.resize(d);
  row_.resize(d);
  w_.resize(popsize);
  by_rank_.resize(popsize);
  log_rank_weights(popsize, by_rank_.data());
}

void Integers::measure(const Strategy& strategy) {
  if (mean_.empty()) return;
  strategy.mean(0, space_.dimension(), mean_.data());
  strategy.deviations(0, space_.dimension(), deviations_.data());
  folded_mean_ = mean_;
  space_.fold(0, folded_mean_);
}

double Integers::step(Index j) const {
  return space_.is_log(j) ? std::log1p(1 / (space_.value(j, folded_mean_[j]) - 0.5)) : 1.0;
}

bool Integers::update(Strategy& strategy, const Ranking& ranking, bool adapt_spread) {
  if (mean_.empty()) return strategy.update(ranking);
  measure(strategy);
  const auto rests = [&](Index j) { return deviations_[j] < 2.2 * margin_ * step(j); };
  if (!adapt_spread || reals_.empty() || !std::ranges::all_of(space_.integers(), rests))
    return strategy.update(ranking);

  // The method's own rate is meant for all coordinates, of which only the reals still respond.
  const double rate =
      0.8 * static_cast<double>(space_.integers().size()) / static_cast<double>(mean_.size());
  const double factor = std::exp(rate / 2 * std::min(spread_gradient(strategy, ranking), 1.0));
  if (!strategy.update(ranking)) return false;
  for (const Index j : reals_) strategy.stretch(j, 1, factor);
  return true;
}

double Integers::spread_gradient(Strategy& strategy, const Ranking& ranking) {
  ranking.assign(by_rank_.data(), w_.data());
  selected_.assign(row_.size(), 0.0);
  all_.assign(row_.size(), 0.0);
  for (Index i = 0; i < ranking.size; ++i) {
    strategy.sample(i, 1, row_.data());
    for (const Index j : reals_) {
      const double y = row_[j] - folded_mean_[j];
      selected_[j] += w_[i] * y * y;
      all_[j] += y * y / static_cast<double>(ranking.size);
    }
  }
  double sum = 0;
  for (const Index j : reals_) {
    if (all_[j] > 0 && all_[j] < HUGE_VAL) sum += selected_[j] / all_[j] - 1;
  }
  return sum / static_cast<double>(reals_.size());
}

void Integers::keep_margins(Strategy& strategy) {
  measure(strategy);
  for (const Index j : space_.integers()) {
    const double least = margin_ * step(j);
    if (deviations_[j] < least) strategy.stretch(j, 1, least / deviations_[j]);
  }
}

void Integers::round(double* sample) const {
  for (const Index j : space_.integers()) {
    // Where nearly all samples round alike, a model would have nothing to fit.
    if (deviations_[j] < 0.45 * step(j)) continue;
    double folded = sample[j];
    space_.fold(j, {&folded, 1});
    sample[j] = space_.unfolded(j, space_.folded(j, space_.value(j, folded)), mean_[j]);
  }
}

}  // namespace natevo::detail
