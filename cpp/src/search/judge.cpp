#include "search/judge.hpp"

#include <algorithm>
#include <limits>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// best - goal < near_goal_gaps * gap: the present rate of progress will reach the target, so it
/// deserves any precision, down to width_in_resolutions = narrowest_for_goal.
constexpr double near_goal_gaps = 1e3, narrowest_for_goal = 1e-30;
/// gap < underflow * min(underflow, progress). With an unused variable the spread never converges,
/// and values near 0 fall until they underflow.
constexpr double underflow = 1e-100;
/// descent <= steady_gaps * (variables + 3) * gap, while the width falls by stage_narrowing: with a
/// shape that fits, the minimum is about one gap per variable away. More is a creep along a valley.
constexpr double steady_gaps = 4, stage_narrowing = 10;
/// A creeping search narrows by one stage now and then by chance.
constexpr Index least_steady_stages = 2;
/// high - low <= level_tolerance * |low| for level_generations: the values agree to rounding.
constexpr double level_tolerance = 16 * std::numeric_limits<double>::epsilon();
constexpr Index level_generations = 5;
/// max(widest gap, progress) >= clear_fall * last gap: a clear descent.
constexpr double clear_fall = 1e3;
/// last gap <= fine_gap * |lowest|: no remedy for stagnation could gain enough.
constexpr double fine_gap = 1e-9;
/// floor_share * generations at one level >= age: by its own pace, the search has stopped falling.
constexpr Index floor_share = 3;
/// high - low <= hopeless_share * (low - incumbent) for half a block: it will not get there.
constexpr double hopeless_share = 0.01;
/// A block is idle unless it sets a record: a lower best or median, or a width below
/// record_narrowing times the last record. Under constraints the values may rise while a search
/// closes in.
constexpr double record_narrowing = 0.1;
constexpr Index idle_blocks_with_remedy = 2, idle_blocks_without = 5;

template <std::size_t size>
double median_of(std::array<double, size> samples, Index count) {
  const auto middle = samples.begin() + count / 2;
  std::nth_element(samples.begin(), middle, samples.begin() + count);
  return *middle;
}

}  // namespace

Judge::Judge(const Conditions& conditions) : conditions_(conditions) {
  const auto n = static_cast<double>(conditions.variables);
  const auto lambda = static_cast<double>(conditions.popsize);
  // The window of CMA-ES's test for equal values (Hansen, 2016).
  const auto wanted = static_cast<Index>(std::ceil(conditions.patience * (10 + 30 * n / lambda)));
  stride_ = (wanted + most_samples - 1) / most_samples;
  block_ = wanted / stride_ * stride_;
  // Twenty times what the slowest sound method needs; a search still creeping then is stuck.
  most_generations_ =
      static_cast<Index>(std::min(3000 * (n + 3) * (n + 3) / std::sqrt(lambda), 1e15));
}

template <class Tolerance>
void Judge::Streak::extend(const Observation& seen, const Tolerance& tolerance) {
  low = std::min(low, seen.best);
  high = std::max(high, seen.median);
  ++length;
  if (!(high - low <= tolerance(low))) *this = {seen.best, seen.median, 0};
}

bool Judge::goal_is_near(const Observation& seen) {
  return seen.best > seen.goal &&
         seen.best - seen.goal < near_goal_gaps * (seen.median - seen.best) &&
         seen.spread.width_in_resolutions > narrowest_for_goal;
}

Verdict Judge::observe(const Observation& seen) {
  ++age_;
  note(seen.median);
  note(seen.best);
  if (seen.median > seen.best) last_gap_ = seen.median - seen.best;
  widest_gap_ = std::max(widest_gap_, last_gap_);
  const bool has_reals = conditions_.has_reals;
  const bool steady = closes_in(seen) || conditions_.enough_width == 1;
  const bool narrow = steady && seen.spread.width_in_resolutions <= conditions_.enough_width;
  if (has_reals && (narrow || underflows()) && !goal_is_near(seen)) return Verdict::converged;
  if (const Verdict verdict = judge_level_values(seen); verdict != Verdict::none) return verdict;

  if (seen.incumbent < HUGE_VAL) {
    hopeless_.extend(seen, [&](double low) { return hopeless_share * (low - seen.incumbent); });
    if (hopeless_.length >= std::max(level_generations, block_ / 2)) return Verdict::outdone;
  }

  const Verdict verdict = judge_block(seen);
  const bool resting = !has_reals && level_.length > 0;
  if (verdict != Verdict::none && !resting) return verdict;
  return too_old() ? Verdict::stagnated : Verdict::none;
}

bool Judge::closes_in(const Observation& seen) {
  const double width = seen.spread.width_in_resolutions;
  const double gaps = steady_gaps * static_cast<double>(conditions_.variables + 3);
  const bool steady = stage_median_ - seen.median <= gaps * stage_gap_;
  if (width < stage_width_ / stage_narrowing || width > stage_width_ * stage_narrowing) {
    steady_stages_ = steady && width < stage_width_ ? steady_stages_ + 1 : 0;
    stage_width_ = width;
    stage_median_ = seen.median;
    stage_gap_ = 0;
  }
  stage_gap_ = std::max(stage_gap_, last_gap_);
  return steady && steady_stages_ >= least_steady_stages;
}

bool Judge::underflows() const {
  return last_gap_ > 0 && last_gap_ < underflow * std::min(underflow, progress());
}

Verdict Judge::judge_level_values(const Observation& seen) {
  level_.extend(seen, [](double low) { return level_tolerance * std::abs(low); });
  if (level_.length < level_generations) return Verdict::none;
  // On a true plateau, and among discrete values, a rare sample may still find a way down.
  if (!conditions_.has_reals)
    return level_.length >= 10 + 5 * conditions_.variables ? Verdict::converged : Verdict::none;
  if (descended()) return Verdict::converged;
  if (level_.length < std::clamp<Index>(block_, 10, 50)) return Verdict::none;
  return seen.spread.one_point ? Verdict::converged : Verdict::flat;
}

Verdict Judge::judge_block(const Observation& seen) {
  if (age_ % stride_ != 0) return Verdict::none;
  const Index slot = (age_ - 1) % block_ / stride_;
  bests_[slot] = seen.best;
  medians_[slot] = seen.median;
  if (age_ % block_ != 0) return Verdict::none;

  const auto improves = [](double& record, double value, double factor = 1) {
    const bool better = value < factor * record;
    if (better) record = value;
    return better;
  };
  const double best = median_of(bests_, slot + 1);
  const double median = median_of(medians_, slot + 1);
  // A floor of noise or rounding sets records by chance, but by less than a gap.
  if (!(std::abs(median - floor_) <= median - best)) {
    floor_ = median;
    floor_since_ = age_;
  }
  const bool on_floor = floor_share * (age_ - floor_since_) >= age_ && descended();
  if (on_floor && !conditions_.has_remedy && !conditions_.constrained) return Verdict::converged;

  const bool by_best = improves(best_record_, best);
  const bool by_median = improves(median_record_, median);
  const bool by_width = improves(width_record_, seen.spread.width_in_resolutions, record_narrowing);
  idle_blocks_ = by_best || by_median || by_width ? 0 : idle_blocks_ + 1;
  if (idle_blocks_ < (conditions_.has_remedy ? idle_blocks_with_remedy : idle_blocks_without))
    return Verdict::none;
  // Discrete values never stop varying, since their neighbours keep being tried.
  if (!conditions_.has_reals) return Verdict::converged;
  const bool settled =
      descended() && (!conditions_.has_remedy || last_gap_ <= fine_gap * std::abs(lowest_));
  return settled ? Verdict::converged : Verdict::stagnated;
}

bool Judge::descended() const {
  return last_gap_ > 0 && std::max(widest_gap_, progress()) >= clear_fall * last_gap_;
}

void Judge::Streak::visit(StateVisitor& visitor) {
  visitor("low", low);
  visitor("high", high);
  visitor.counter("length", length);
}

void Judge::visit(StateVisitor& visitor) {
  visitor.counter("age", age_);
  visitor("first_median", first_value_);
  visitor("lowest", lowest_);
  visitor("last_gap", last_gap_);
  visitor("widest_gap", widest_gap_);
  visitor("stage_width", stage_width_);
  visitor("stage_median", stage_median_);
  visitor("stage_gap", stage_gap_);
  visitor.counter("steady_stages", steady_stages_);
  visit_part(visitor, "level", level_);
  visit_part(visitor, "hopeless", hopeless_);
  // Samples that the file lacks must not pass for records.
  if (visitor.loading()) {
    bests_.fill(HUGE_VAL);
    medians_.fill(HUGE_VAL);
  }
  visit_advisory(visitor, "block_bests", bests_);
  visit_advisory(visitor, "block_medians", medians_);
  const auto is_nan = [](double value) { return std::isnan(value); };
  expect_consistent(std::ranges::none_of(bests_, is_nan) && std::ranges::none_of(medians_, is_nan),
                    "block_bests");
  visitor("floor", floor_);
  visitor.counter("floor_since", floor_since_);
  visitor("best_record", best_record_);
  visitor("median_record", median_record_);
  visitor("width_record", width_record_);
  visitor.counter("idle_blocks", idle_blocks_);
}

}  // namespace natevo::detail
