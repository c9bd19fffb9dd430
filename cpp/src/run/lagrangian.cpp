#include "run/lagrangian.hpp"

#include <algorithm>

#include "run/moments.hpp"
#include "run/records.hpp"

namespace natevo::detail {

Lagrangian::Lagrangian(const std::vector<Constraint>& constraints) {
  for (std::size_t k = 0; k < constraints.size(); ++k) {
    const Constraint& c = constraints[k];
    if (std::isfinite(c.high)) terms_.push_back({k, 1, c.high, c.low == c.high});
    if (std::isfinite(c.low) && c.low < c.high) terms_.push_back({k, -1, c.low, false});
  }
  multipliers_.resize(terms_.size());
  penalties_.resize(terms_.size());
}

std::span<const double> Lagrangian::merits(const Evaluations& evaluations) {
  const auto g = [&](std::size_t k, Index row) {
    return terms_[k].sign * (evaluations.constraints()[row][terms_[k].column] - terms_[k].bound);
  };
  const auto compute = [&] {
    merits_ = evaluations.values();
    for (Index row = 0; row < evaluations.size(); ++row) {
      for (std::size_t k = 0; k < terms_.size() && merits_[row] < HUGE_VAL; ++k) {
        if (!(penalties_[k] > 0)) continue;
        const double c =
            terms_[k].equality ? g(k, row) : std::max(g(k, row), -multipliers_[k] / penalties_[k]);
        merits_[row] += c * (multipliers_[k] + penalties_[k] * c / 2);
      }
      if (std::isnan(merits_[row])) merits_[row] = HUGE_VAL;
    }
  };

  compute();
  const double merit_deviation = finite_moments(merits_).deviation;
  std::vector<double> column(merits_.size());
  for (std::size_t k = 0; k < terms_.size(); ++k) {
    for (Index row = 0; row < evaluations.size(); ++row)
      column[row] = merits_[row] < HUGE_VAL ? g(k, row) : HUGE_VAL;
    const Moments moments = finite_moments(column);
    const double size = moments.mean * moments.mean + moments.deviation * moments.deviation;
    if (!(size > 0)) continue;
    if (penalties_[k] == 0) penalties_[k] = (merit_deviation > 0 ? merit_deviation : 1.0) / size;
    const bool active = terms_[k].equality || multipliers_[k] + penalties_[k] * moments.mean > 0;
    if (active) penalties_[k] *= std::abs(moments.mean) > moments.deviation ? 1.05 : 0.99;
    multipliers_[k] += penalties_[k] * moments.mean / 5;
    if (!terms_[k].equality) multipliers_[k] = std::max(multipliers_[k], 0.0);
  }
  compute();
  return merits_;
}

void Lagrangian::visit(StateVisitor& visitor) {
  visit_fixed(visitor, "multipliers", multipliers_);
  visit_fixed(visitor, "penalties", penalties_);
}

}  // namespace natevo::detail
