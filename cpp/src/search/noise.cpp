#include "search/noise.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "evaluation/moments.hpp"

namespace natevo::detail {
namespace {

constexpr double population_growth = 1.5;
/// fall > plain_fall * block * range: a generation gains this share of its range, so the signal is
/// stronger than the search needs.
constexpr double plain_fall = 0.15;
constexpr double least_widening = 2.5, most_widening = 10;
/// After this many in a row, the search is too wide for its method, and noise is not what stops it.
constexpr Index most_needless_widenings = 4;
constexpr double shared_seed_narrowing = 0.8;
/// With a shared seed, this many stalls in which the values have not drawn together end a search.
constexpr Index ample_idle_stalls = 50;

/// Even, for the methods that sample in pairs.
Index scaled_popsize(Index popsize, double factor) {
  return 2 * std::llround(factor * static_cast<double>(popsize) / 2);
}

/// The median and the interquartile range, which outliers do not move. Where values repeat, as wins
/// and losses do, those say too little, and their like for a normal distribution stand in.
std::pair<double, double> centre_and_range(const Ranking& ranking) {
  const auto value = [&](Index rank) { return ranking.values[ranking.order[rank]]; };
  const Index last = ranking.finite - 1;
  const Index middle = last / 2;
  if (value(middle) == value(std::min(middle + 1, last)) ||
      value(middle) == value(std::max<Index>(middle - 1, 0))) {
    const Moments moments = finite_moments(std::span(ranking.values, ranking.size));
    return {moments.mean, 1.35 * moments.deviation};
  }
  return {value(middle), value(last - last / 4) - value(last / 4)};
}

}  // namespace

Index NoiseControl::ample_popsize() const {
  return std::max<Index>(1000, 4 * recipe_.plan.popsize);
}

bool NoiseControl::averaged(Index popsize) const {
  if (recipe_.problem.options.pass_seed) return idle_stalls_ >= ample_idle_stalls;
  return popsize >= ample_popsize() && stalls_are_noise();
}

bool NoiseControl::stalls_are_noise() const {
  return needless_widenings_ < most_needless_widenings;
}

NoiseControl::Advice NoiseControl::observe(const Ranking& ranking, Index variables, double spread) {
  const Plan& plan = recipe_.plan;
  const Index popsize = ranking.size;
  const auto block = static_cast<Index>(std::ceil(
      plan.patience * (3 + 5 * static_cast<double>(variables) / static_cast<double>(popsize))));
  const Trend found = trend(ranking, block, spread);
  if (recipe_.problem.options.pass_seed) return with_shared_seed(found, popsize);
  switch (found) {
    case Trend::unclear:
      return {popsize};
    case Trend::falling:
      return {std::clamp(scaled_popsize(popsize, 1 / population_growth),
                         std::min(plan.popsize, popsize), popsize)};
    case Trend::overshot:
      return {popsize, (plan.anneal || !stalls_are_noise() ? 0.5 : 1.0) / widening_};
    case Trend::stalled:
      break;
  }
  const Index larger = scaled_popsize(popsize, population_growth);
  // More samples would go on helping for ever, so only a budget is a reason to go on.
  if ((popsize >= ample_popsize() && !budget_.limited()) || !recipe_.fits(larger))
    return {.popsize = popsize,
            .verdict = stalls_are_noise() ? Verdict::converged : Verdict::stagnated};
  return {3 * larger <= budget_.left_for_search() ? larger : popsize, widening_};
}

/// More samples of one seed would only follow that seed more faithfully. It takes many generations
/// with short steps to average seeds, and no width is needed to see through noise that all share.
NoiseControl::Advice NoiseControl::with_shared_seed(Trend trend, Index popsize) {
  if (trend != Trend::stalled) return {popsize};
  const double range = std::exchange(stalled_range_, HUGE_VAL);
  if (range < record_range_ / 2 || range > 100 * record_range_) {
    record_range_ = range;
    idle_stalls_ = 0;
  }
  if (++idle_stalls_ >= ample_idle_stalls && !budget_.limited())
    return {.popsize = popsize, .verdict = Verdict::converged};
  return {popsize, shared_seed_narrowing};
}

NoiseControl::Trend NoiseControl::trend(const Ranking& ranking, Index block, double spread) {
  const auto length = static_cast<double>(block);
  const auto [centre, width] = centre_and_range(ranking);
  const double before = std::exchange(stalled_range_, HUGE_VAL);
  // Values with a ceiling, such as losses, show it by their level.
  if (width > 2 * before || centre - last_level_ > before) {
    widened_ = 0;
    ++needless_widenings_;
    return Trend::overshot;
  }
  if (before < HUGE_VAL) needless_widenings_ = 0;
  level_ += centre / length;
  range_ += width / length;
  if (++age_ % block != 0) return Trend::unclear;

  const double fall = last_level_ - level_;
  const double range = std::exchange(range_, 0.0);
  last_level_ = std::exchange(level_, 0.0);
  if (age_ == block) return Trend::unclear;
  if (fall > plain_fall * length * range) {
    age_ = 0;
    return Trend::falling;
  }
  if (fall > 0 || range == 0) return Trend::unclear;
  age_ = 0;
  stalled_range_ = range;
  // What the search has lost since the last stall without gain, it gets back.
  const bool gained = stalled_level_ - last_level_ > range;
  widening_ = gained || !(spread > 0)
                  ? least_widening
                  : std::clamp(1.5 * widened_ / spread, least_widening, most_widening);
  widened_ = widening_ * spread;
  stalled_level_ = last_level_;
  return Trend::stalled;
}

void NoiseControl::visit(StateVisitor& visitor) {
  visitor.counter("age", age_);
  visitor.counter("needless_widenings", needless_widenings_);
  visitor("stalled_level", stalled_level_);
  visitor("widened", widened_);
  visitor("widening", widening_);
  visitor("level", level_);
  visitor("range", range_);
  visitor("last_level", last_level_);
  visitor("stalled_range", stalled_range_);
  visitor("record_range", record_range_);
  visitor.counter("idle_stalls", idle_stalls_);
}

}  // namespace natevo::detail
