#include "run/monitor.hpp"

#include <algorithm>
#include <limits>

#include "run/records.hpp"

namespace natevo::detail {
namespace {

template <std::size_t size>
double median_of(std::array<double, size> samples, Index count) {
  const auto middle = samples.begin() + count / 2;
  std::nth_element(samples.begin(), middle, samples.begin() + count);
  return *middle;
}

}  // namespace

Monitor::Monitor(const Watch& watch) : watch_(watch) {
  const auto n = static_cast<double>(watch.variables);
  const auto lambda = static_cast<double>(watch.popsize);
  const auto wanted = static_cast<Index>(std::ceil(watch.patience * (10 + 30 * n / lambda)));
  stride_ = (wanted + most_samples - 1) / most_samples;
  block_ = wanted / stride_ * stride_;
  // Twenty times what the slowest sound method needs; a search still creeping then is stuck.
  most_generations_ =
      static_cast<Index>(std::min(3000 * (n + 3) * (n + 3) / std::sqrt(lambda), 1e15));
}

template <class Tolerance>
void Monitor::Streak::extend(double best, double median, const Tolerance& tolerance) {
  low = std::min(low, best);
  high = std::max(high, median);
  ++length;
  if (!(high - low <= tolerance(low))) *this = {best, median, 0};
}

Verdict Monitor::observe(double best, double median, const Spread& spread, double incumbent,
                         bool hold) {
  if (age_++ == 0) first_median_ = median;
  lowest_ = std::min(lowest_, best);
  if (median > best) last_gap_ = median - best;
  widest_gap_ = std::max(widest_gap_, last_gap_);
  if (watch_.has_reals && spread.coarseness <= 1 && !hold) return Verdict::converged;

  // With an unused variable the spread never converges, and values near 0 fall until they
  // underflow.
  const bool underflowing = last_gap_ > 0 && last_gap_ < 1e-100 * std::min(1e-100, progress());
  if (watch_.has_reals && underflowing && !hold) return Verdict::converged;

  level_.extend(best, median, [](double low) {
    return 16 * std::numeric_limits<double>::epsilon() * std::abs(low);
  });
  if (level_.length >= 5) {
    // An objective computed in float32 goes flat at a gap of about 1e-7.
    if (watch_.has_reals && at_resolution(spread, 1e-6)) return Verdict::converged;
    // On a true plateau, and among discrete values, a rare sample may still find a way down.
    if (!watch_.has_reals && level_.length >= 10 + 5 * watch_.variables) return Verdict::converged;
    if (watch_.has_reals && level_.length >= std::clamp<Index>(block_, 10, 50)) {
      // Values that drew together over six decades first have gone level by cancellation, or
      // because a program printed them with few digits.
      const bool cancelled = last_gap_ > 0 && widest_gap_ > 1e6 * last_gap_;
      return cancelled || spread.one_point ? Verdict::converged : Verdict::flat;
    }
  }

  // An objective that cancels digits has more rounding error than that, and never goes level.
  close_.extend(best, median, [](double low) { return 1e-12 * std::abs(low); });
  if (close_.length >= block_ && watch_.has_reals && at_resolution(spread, 1e-12)) {
    return Verdict::converged;
  }

  if (incumbent < HUGE_VAL) {
    hopeless_.extend(best, median, [&](double low) { return 0.01 * (low - incumbent); });
    if (hopeless_.length >= std::max<Index>(5, block_ / 2)) return Verdict::outdone;
  }

  const bool resting = !watch_.has_reals && level_.length > 0;
  if (stagnated(best, median, spread) && !resting) {
    return watch_.has_reals && at_resolution(spread, 1e-9) ? Verdict::converged
                                                           : Verdict::stagnated;
  }
  return age_ < most_generations_ ? Verdict::none : Verdict::stagnated;
}

bool Monitor::stagnated(double best, double median, const Spread& spread) {
  if (age_ % stride_ != 0) return false;
  const Index slot = (age_ - 1) % block_ / stride_;
  bests_[slot] = best;
  medians_[slot] = median;
  if (age_ % block_ != 0) return false;

  const auto improves = [](double& record, double value, double factor = 1) {
    const bool better = value < factor * record;
    if (better) record = value;
    return better;
  };
  const bool by_best = improves(best_record_, median_of(bests_, slot + 1));
  const bool by_median = improves(median_record_, median_of(medians_, slot + 1));
  // Under constraints the values may rise while the search closes in.
  const bool by_spread = improves(coarseness_record_, spread.coarseness, 0.1);
  idle_ = by_best || by_median || by_spread ? 0 : idle_ + 1;
  return idle_ >= (watch_.has_remedy ? 2 : 5);
}

bool Monitor::at_resolution(const Spread& spread, double relative_gap) const {
  if (spread.coarseness <= 1e4) return true;
  if (!(last_gap_ > 0) || widest_gap_ < 1e3 * last_gap_) return false;
  if (last_gap_ <= relative_gap * std::abs(lowest_)) return true;
  // After a very wide start this holds far from the optimum, so a remedy is tried first.
  return !watch_.has_remedy && last_gap_ <= 1e-20 * progress();
}

void Monitor::Streak::visit(StateVisitor& visitor) {
  visitor("streak_low", low);
  visitor("streak_high", high);
  visitor.counter("streak_length", length);
}

void Monitor::visit(StateVisitor& visitor) {
  visitor.counter("age", age_);
  visitor("first_median", first_median_);
  visitor("lowest", lowest_);
  visitor("last_gap", last_gap_);
  visitor("widest_gap", widest_gap_);
  level_.visit(visitor);
  close_.visit(visitor);
  hopeless_.visit(visitor);
  visit_fixed(visitor, "block_bests", bests_);
  visit_fixed(visitor, "block_medians", medians_);
  const auto is_nan = [](double value) { return std::isnan(value); };
  expect_consistent(std::ranges::none_of(bests_, is_nan) && std::ranges::none_of(medians_, is_nan),
                    "block_bests");
  visitor("best_record", best_record_);
  visitor("median_record", median_record_);
  visitor("coarseness_record", coarseness_record_);
  visitor.counter("idle_blocks", idle_);
}

}  // namespace natevo::detail
