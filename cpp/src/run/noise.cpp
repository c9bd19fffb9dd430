#include "run/noise.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "run/moments.hpp"

namespace natevo::detail {
namespace {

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

NoiseWatch::Advice NoiseWatch::observe(const Ranking& ranking, Index block, double spread) {
  const auto length = static_cast<double>(block);
  const auto [centre, width] = centre_and_range(ranking);
  const double before = std::exchange(stalled_range_, HUGE_VAL);
  // Values with a ceiling, such as losses, show it by their level.
  if (width > 2 * before || centre - last_level_ > before) {
    widened_ = 0;
    ++rebuffs_;
    return Advice::narrow;
  }
  if (before < HUGE_VAL) rebuffs_ = 0;
  level_ += centre / length;
  range_ += width / length;
  if (++age_ % block != 0) return Advice::keep;

  const double fall = last_level_ - level_;
  const double range = std::exchange(range_, 0.0);
  last_level_ = std::exchange(level_, 0.0);
  if (age_ == block) return Advice::keep;
  if (fall > 0.15 * length * range) {
    age_ = 0;
    return Advice::shrink;
  }
  if (fall > 0 || range == 0) return Advice::keep;
  age_ = 0;
  stalled_range_ = range;
  // What the search has lost since the last stall without gain, it gets back.
  const bool gained = stalled_level_ - last_level_ > range;
  widening_ = gained || !(spread > 0) ? 2.5 : std::clamp(1.5 * widened_ / spread, 2.5, 10.0);
  widened_ = widening_ * spread;
  stalled_level_ = last_level_;
  return Advice::grow;
}

void NoiseWatch::visit(StateVisitor& visitor) {
  visitor.counter("noise_age", age_);
  visitor.counter("noise_rebuffs", rebuffs_);
  visitor("noise_stalled_level", stalled_level_);
  visitor("noise_widened", widened_);
  visitor("noise_widening", widening_);
  visitor("noise_level", level_);
  visitor("noise_range", range_);
  visitor("noise_last_level", last_level_);
  visitor("noise_stalled_range", stalled_range_);
}

}  // namespace natevo::detail
