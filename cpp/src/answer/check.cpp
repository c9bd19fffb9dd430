#include "answer/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "answer/detour.hpp"
#include "shared/fields.hpp"
#include "shared/float32.hpp"

namespace natevo::detail {
namespace {

/// slack >= least_slack * |value|, and slack >= twice what the constraints' tolerances can gain.
constexpr double least_slack = 1e-9;
/// slack >= min(kink_blurs * blur + noises * noise, most_blurs * blur): a search ends far nearer to
/// a kink than a jiggle goes. With tol it ends further out, and slack >= tol_blurs * blur.
constexpr double kink_blurs = 1e-3, noises = 10, most_blurs = 3, tol_blurs = 100;
/// Two values this close lie in one valley, even with a hill on the straight way between them.
constexpr double same_valley = 1e-5;
/// descent < clear_descent * blur: noise has hidden most of the problem, and needs Options::noisy.
constexpr double clear_descent = 1e3;
/// A slope can hide below the rounding or the noise of the values, except from a wide search.
constexpr double narrowest_width = 1e-5, usual_width = 1e-2, widest_width = 0.3, width_factor = 10;
/// In spreads. Enough that the start itself does not count as coming back; on a level, off it.
constexpr double displacement = 0.2, coarse_displacement = 2;
constexpr Index most_searches = 12, most_misses = 4;
/// A later search may end a few slacks lower at the same minimum, which must not cost it success.
constexpr double slacks_in_minimum = 10;

}  // namespace

Check::Check(const Problem& problem, const Space& space, Answer& answer)
    : problem_(problem), space_(space), answer_(answer), probes_(problem, space) {}

void Check::begin(double descent, Index generation) {
  descent_ = std::max(descent_, descent);
  width_ = 0;
  valley_.clear();
  searches_ = returns_ = misses_ = slopes_left_ = 0;
  lowest_ = next_lowest_ = HUGE_VAL;
  stage_ = Stage::around;
  probes_.surround(answer_, generation);
}

void Check::record(const Outcomes& outcomes) {
  for (Index row = 0; row < outcomes.size() && stage_ != Stage::idle; ++row) {
    if (probing()) {
      if (probes_.missing() > 0) probes_.record(outcomes, row);
      continue;
    }
    double value = outcomes.values()[row];
    if (value == lowest_ || value >= next_lowest_ || !outcomes.quality(row).feasible) continue;
    if (value < lowest_) std::swap(value, lowest_);
    next_lowest_ = value;
  }
}

Check::Next Check::advance(Index generation) {
  if (probes_.missing() > 0) return Next::probes;
  if (stage_ == Stage::line) return judge_search(generation);
  return probes_.begin_next_round() ? Next::probes : judge_probes();
}

double Check::slack(const Slopes::Assessment& found) const {
  if (!space_.has_reals()) return 0;
  const double blur = probes_.blur();
  double blurred = std::min(kink_blurs * blur + noises * found.noise, most_blurs * blur);
  if (found.stiff) blurred = found.rounding / 4;
  if (problem_.tol() > least_slack) blurred = tol_blurs * blur;
  return std::max(
      {least_slack * std::abs(probes_.centre_value()), blurred, 2 * found.gain_from_tolerance});
}

Check::Next Check::judge_probes() {
  const Slopes::Assessment found = probes_.assess();
  slack_ = slack(found);
  coarse_ = found.noise > 0 || found.rounded || probes_.jumped() || probes_.level();
  stiff_ = found.stiff && problem_.tol() == 0;
  const bool hidden = coarse_ || stiff_;
  if (width_ == 0)
    width_ =
        hidden ? widest_width : std::clamp(least_width(space_, probes_), usual_width, widest_width);
  goes_on_ = gained();
  if (goes_on_) {
    if (probes_.gaining_width() > 0) ++slopes_left_;
    descent_ += probes_.centre_value() - answer_.kept().value;
    return another_search();
  }
  if (probes_.level() && descent_ == 0 && !problem_.constrained()) return conclude(Next::flat);
  if (!space_.has_reals() || (found.smooth_minimum && !hidden)) return conclude(Next::confirmed);
  if (found.noise > 0 && descent_ < clear_descent * probes_.blur())
    return conclude(Next::unconfirmed);
  return another_search();
}

std::vector<double> Check::start(Index generation) const {
  std::vector<double> point = answer_.kept_point();
  const Stream stream{problem_.seed(), static_cast<std::uint64_t>(generation), check_channel};
  const double share = coarse_ ? coarse_displacement : displacement;
  if (!goes_on_) displace(space_, probes_, spreads(), share, stream, point);
  return point;
}

std::vector<double> Check::spreads() const { return detour_spreads(space_, probes_, width()); }

double Check::width() const {
  return goes_on_ ? std::clamp(probes_.gaining_width(), width_, widest_width) : width_;
}

void Check::search_ended(std::span<const double> mean) {
  stage_ = Stage::line;
  probes_.aim_at(mean);
}

Check::Next Check::judge_search(Index generation) {
  const bool apart = !(std::abs(lowest_ - probes_.centre_value()) <=
                       same_valley * std::abs(probes_.centre_value()));
  // Rounding inside the objective is noise that a jiggle is too short to see.
  if ((coarse_ || !apart) && !stiff_ && clear_descent * probes_.roughness() < descent_)
    slack_ = std::max(slack_, most_blurs * probes_.roughness());
  const bool was_in_valley = !std::exchange(valley_, {}).empty();
  if (stiff_ && !apart) valley_ = moved_variables(space_, probes_);
  if (!valley_.empty() && was_in_valley) return conclude(Next::unconfirmed);
  if (gained()) {
    if (!goes_on_) ++stalls_;
    // A narrow search that stalls on a ridge gets only a few spreads along it.
    if (!goes_on_) width_ = std::min(width_factor * width_, widest_width);
    returns_ = misses_ = 0;
    stage_ = Stage::around;
    probes_.surround(answer_, generation);
    return Next::probes;
  }
  if (!valley_.empty()) return another_search();
  // The lowest of the rounded values may hold only within a sliver.
  const double grain = coarse_ && next_lowest_ < HUGE_VAL ? next_lowest_ - lowest_ : 0.0;
  if (lowest_ <= probes_.centre_value() + slack_ + 1.5 * grain) {
    // Values can agree by chance if they are coarse, or if searches have stalled here before.
    const bool doubtful = coarse_ || (stalls_ > 0 && !probes_.assess().balanced);
    misses_ = 0;
    if (++returns_ < (doubtful ? 2 : 1)) return another_search();
    slack_ = std::max(slack_, grain / 3);
    return conclude(Next::confirmed);
  }
  ++stalls_;
  if ((apart && probes_.halfway_value() > lowest_ + slack_) || lowest_ == HUGE_VAL) {
    // It went over a hill, into another basin.
    width_ = std::max(width_ / width_factor, narrowest_width);
  } else if (const double nearer = std::max(2 * detour_distance(space_, probes_), narrowest_width);
             !coarse_ && probes_.assess().walled && nearer < width_ / 2) {
    // Along a wall a search stalls at some share of its width, so a narrower one can do the rest.
    width_ = nearer;
  } else if (++misses_ == most_misses) {
    // Some methods stall short of any kink. That none got further then settles a balanced one.
    return conclude(!coarse_ && probes_.assess().balanced ? Next::confirmed : Next::unconfirmed);
  }
  return another_search();
}

Check::Next Check::another_search() {
  // Each discrete variable may take a search of its own to get right.
  const Index discrete = std::ssize(space_.integers()) + std::ssize(space_.choices());
  if (++searches_ > most_searches + (goes_on_ ? discrete : 0)) return conclude(Next::unconfirmed);
  lowest_ = next_lowest_ = HUGE_VAL;
  stage_ = Stage::search;
  return Next::search;
}

Check::Next Check::conclude(Next finding) {
  // Values in float32 can look smooth by chance, and still fall by their last digit.
  const double value = probes_.centre_value();
  const double digit =
      is_float32(value) ? std::numeric_limits<float>::epsilon() * std::abs(value) : 0;
  if (finding == Next::confirmed)
    answer_.confirm(slacks_in_minimum * std::max(slack_, digit), probes_.covariance());
  stage_ = Stage::idle;
  return finding;
}

void Check::visit(StateVisitor& visitor) {
  visit_enum(visitor, "stage", stage_, Stage::line);
  visitor("descent", descent_);
  visitor.counter("stalls", stalls_);
  visit_sized(visitor, "valley", valley_);
  expect_consistent(
      std::ranges::all_of(valley_, [&](Index i) { return i >= 0 && i < problem_.size(); }),
      "valley");
  if (stage_ == Stage::idle) return;
  visit_part(visitor, "probes", probes_);
  visitor("slack", slack_);
  visitor("coarse", coarse_);
  visitor("stiff", stiff_);
  visitor("goes_on", goes_on_);
  visitor("width", width_);
  visitor("lowest", lowest_);
  visitor("next_lowest", next_lowest_);
  visitor.counter("searches", searches_);
  visitor.counter("returns", returns_);
  visitor.counter("slopes_left", slopes_left_);
  visitor.counter("misses", misses_);
}

}  // namespace natevo::detail
