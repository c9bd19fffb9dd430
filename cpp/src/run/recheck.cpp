#include "run/recheck.hpp"

#include <algorithm>
#include <limits>

#include "run/records.hpp"

namespace natevo::detail {

void Recheck::observe(double best, double median, double spread) {
  const double gap = median - best;
  // Differences near the rounding error say nothing about the shape.
  if (!(gap > 1e3 * std::numeric_limits<double>::epsilon() * std::abs(best) && gap < HUGE_VAL)) {
    return;
  }
  gap_ = gap_ > 0 ? (gap_ + gap) / 2 : gap;
  if (spread > 100 * spreads_[0]) {
    spreads_ = {spread};
    gaps_ = {gap_};
  } else if (100 * spread < spreads_[0]) {
    spreads_ = {spread, spreads_[0], spreads_[1]};
    gaps_ = {gap_, gaps_[0], gaps_[1]};
  }
}

bool Recheck::kinked() const {
  const std::size_t first = spreads_[2] > 0 ? 2 : 1;
  return spreads_[first] > 0 &&
         gaps_[0] / gaps_[first] > std::pow(spreads_[0] / spreads_[first], 1.5);
}

Recheck::Outcome Recheck::conclude(double lowest, bool converged, bool persist) {
  constexpr Index most_attempts = 6;
  const bool agrees = std::abs(lowest - claim_) <= slack_;
  const bool better = lowest < claim_;
  if (agrees || (better && converged && !kinked())) {
    *this = {};
    return Outcome::believed;
  }
  if (!converged || attempts_ >= most_attempts || !(better || persist)) {
    *this = {};
    return Outcome::unconfirmed;
  }
  if (better) {
    claim_ = lowest;
    slack_ = std::max(1e-9 * std::abs(lowest), 100 * gaps_[0]);
  }
  ++attempts_;
  gap_ = 0;
  spreads_ = gaps_ = {};
  return Outcome::again;
}

void Recheck::visit(StateVisitor& visitor) {
  visitor("recheck_gap", gap_);
  visit_fixed(visitor, "recheck_spreads", spreads_);
  visit_fixed(visitor, "recheck_gaps", gaps_);
  visitor.counter("recheck_attempts", attempts_);
  visitor("recheck_claim", claim_);
  visitor("recheck_slack", slack_);
}

}  // namespace natevo::detail
