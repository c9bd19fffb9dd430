#include "run/recheck.hpp"

#include <algorithm>
#include <limits>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// value - latest > penalty_gaps * gap: a failure in other words, which says nothing of the slope.
constexpr double penalty_gaps = 1e7;
/// gap <= rounding_gap * |best|: differences this near the rounding error say nothing of the shape.
constexpr double rounding_gap = 1e3 * std::numeric_limits<double>::epsilon();
/// spread > regrowth * narrowest: the search had all but collapsed, and its shape may have too.
constexpr double regrowth = 1e3;
/// The change of the gap or of the spread that begins a new stage.
constexpr double stage_factor = 100;
/// gap ratio > (spread ratio)^kink_order: the order is 2 at a smooth minimum and 1 at a kink.
constexpr double kink_order = 1.5;

}  // namespace

void Recheck::observe(double best, double median, double worst, double spread) {
  const auto fails = [&](double value) {
    return gap_ > 0 && value - latest_ > penalty_gaps * gap_;
  };
  const bool failures = fails(worst);
  if (!fails(best)) latest_ = best;
  if (fails(median)) return;
  const double gap = median - best;
  if (!(gap > rounding_gap * std::abs(best) && gap < HUGE_VAL)) return;
  if (spreads_[1] > 0) narrowest_ = std::min(narrowest_, spread);
  degenerate_ = degenerate_ || spread > regrowth * narrowest_ || (failures && spreads_[2] > 0);
  // An average would lag behind a sudden fall, as after penalties or a good Newton step.
  gap_ = gap_ > 0 && gap_ < 1e4 * gap ? (gap_ + gap) / 2 : gap;
  if (gap_ > stage_factor * stage_gap_ || stage_factor * gap_ < stage_gap_) {
    stage_descent_ = gap_ < stage_gap_ ? (stage_median_ - median) / stage_gap_ : 0.0;
    longest_descent_ = std::max(longest_descent_, stage_descent_);
    stage_gap_ = gap_;
    stage_median_ = median;
  }
  if (spread > stage_factor * spreads_[0]) {
    spreads_ = {spread};
    gaps_ = {gap_};
    medians_ = {median};
  } else if (stage_factor * spread < spreads_[0]) {
    spreads_ = {spread, spreads_[0], spreads_[1]};
    gaps_ = {gap_, gaps_[0], gaps_[1]};
    medians_ = {median, medians_[0], medians_[1]};
  }
}

bool Recheck::doubtful(double most_descent) const {
  const double descent = std::max(stage_descent_, (stage_median_ - latest_) / stage_gap_);
  const bool creeping = stage_gap_ > 0 && descent > most_descent;
  // A long creep at any time can leave the shape degenerate.
  const bool crept = longest_descent_ > 10 * most_descent;
  if (degenerate_ || creeping || crept || active()) return true;
  const std::size_t first = oldest();
  return spreads_[first] > 0 &&
         gaps_[0] / gaps_[first] > std::pow(spreads_[0] / spreads_[first], kink_order);
}

bool Recheck::futile() const {
  const std::size_t first = oldest();
  return spreads_[first] > 0 &&
         gaps_[0] > std::max(gaps_[first] / 4, 1e-6 * std::abs(medians_[0])) &&
         medians_[first] - medians_[0] < 2 * gaps_[0];
}

Recheck::Outcome Recheck::conclude(double lowest, bool converged, bool persist, double least_slack,
                                   double most_descent) {
  constexpr Index most_attempts = 6;
  // With many variables, the distance to the minimum is many gaps. The last descent tells how many.
  const double descent = gaps_[1] > 0 ? (medians_[1] - medians_[0]) / gaps_[1] : 0.0;
  const double slack =
      std::max({least_slack, 1e-8 * std::abs(lowest), gap_ * std::max(100.0, 3 * descent)});
  const bool agrees = latest_ <= claim_ + slack_ && lowest >= claim_ - slack_;
  const bool better = lowest < claim_;
  if (agrees || (converged && latest_ <= lowest + slack && !doubtful(most_descent))) {
    *this = {};
    return Outcome::believed;
  }
  if (!converged || futile() || attempts_ >= most_attempts || !(better || persist)) {
    *this = {};
    return Outcome::unconfirmed;
  }
  if (better) {
    claim_ = lowest;
    slack_ = slack;
  }
  ++attempts_;
  gap_ = stage_gap_ = 0;
  spreads_ = gaps_ = medians_ = {};
  narrowest_ = HUGE_VAL;
  degenerate_ = false;
  return Outcome::again;
}

void Recheck::visit(StateVisitor& visitor) {
  visitor("latest", latest_);
  visitor("gap", gap_);
  visit_fixed(visitor, "spreads", spreads_);
  visit_fixed(visitor, "gaps", gaps_);
  visit_fixed(visitor, "medians", medians_);
  visitor("narrowest", narrowest_);
  visitor("degenerate", degenerate_);
  visitor("stage_gap", stage_gap_);
  visitor("stage_median", stage_median_);
  visitor("stage_descent", stage_descent_);
  visitor("longest_descent", longest_descent_);
  visitor.counter("attempts", attempts_);
  visitor("claim", claim_);
  visitor("slack", slack_);
}

}  // namespace natevo::detail
