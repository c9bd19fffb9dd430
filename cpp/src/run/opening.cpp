#include "run/opening.hpp"

#include <cmath>
#include <utility>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

constexpr double line_growth = 3;
constexpr Index convincing_successes = 4;
constexpr double nudge_growth = 100;
/// More tiny variables than this are a scale of their own, not stand-ins for 0.
constexpr Index most_nudged = 32;

}  // namespace

void Opening::begin() {
  const bool one_point = space_.dimension() == 0 && space_.choices().empty();
  if (!problem_.distribution && !one_point) stage_ = Stage::x0;
}

double Opening::point(Index i, std::span<const double> best) const {
  double x = problem_.x0[i];
  if (stage_ == Stage::nudge && i == space_.variable(coordinate_)) {
    const double step = space_.sigma(coordinate_);
    x += x + step <= problem_.bounds(i).high ? step : -step;
  }
  if (stage_ == Stage::line) x += line_growth * (best[i] - x);
  return space_.representable(i, x);
}

Opening::Outcome Opening::next_nudge(Index from) {
  for (coordinate_ = from; coordinate_ < space_.dimension() && nudged_ < most_nudged;
       ++coordinate_) {
    if (!space_.sigma_is_doubtful(coordinate_)) continue;
    ++nudged_;
    stage_ = Stage::nudge;
    return Outcome::none;
  }
  stage_ = Stage::waiting;
  coordinate_ = 0;
  return std::exchange(successes_, 0) > 0 ? Outcome::restart_at_x0 : Outcome::none;
}

Opening::Outcome Opening::record(double value, bool improved, bool too_far) {
  if (stage_ == Stage::x0) {
    start_value_ = value;
    const bool plain = problem_.variables.empty() && !problem_.constrained();
    if (plain && std::isfinite(value)) return next_nudge(0);
    stage_ = Stage::done;
    return Outcome::none;
  }
  if (stage_ == Stage::nudge) {
    const double faintest = problem_.single_precision() ? 1e-5 : 1e-9;
    const bool unnoticed = std::abs(value - start_value_) <= faintest * std::abs(start_value_);
    if (!unnoticed || space_.sigma(coordinate_) * nudge_growth > 1)
      return next_nudge(coordinate_ + 1);
    space_.widen(coordinate_, nudge_growth);
    ++successes_;
    return Outcome::none;
  }
  if (improved && !too_far) {
    ++successes_;
    return Outcome::none;
  }
  stage_ = Stage::done;
  if (improved) return Outcome::diverged;
  if (successes_ < convincing_successes) return Outcome::none;
  space_.widen(std::pow(line_growth, static_cast<double>(successes_)));
  return Outcome::restart_at_best;
}

void Opening::after_generation(bool improved) {
  if (stage_ == Stage::waiting) stage_ = improved ? Stage::line : Stage::done;
}

void Opening::visit(StateVisitor& visitor) {
  visit_enum(visitor, "stage", stage_, Stage::line);
  visitor("start_value", start_value_);
  visitor.index("nudged_coordinate", coordinate_, std::max<Index>(space_.dimension() - 1, 0));
  visitor.counter("nudged", nudged_);
  visitor.counter("successes", successes_);
  expect_consistent(stage_ != Stage::nudge || space_.dimension() > 0, "stage");
}

}  // namespace natevo::detail
