#include "evaluation/outcomes.hpp"

#include <algorithm>
#include <limits>

#include "evaluation/moments.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {

bool Quality::beats(const Quality& other) const {
  if (!exists() || !other.exists()) return exists();
  if (feasible != other.feasible) return feasible;
  return feasible || violation == other.violation ? value < other.value
                                                  : violation < other.violation;
}

void Quality::visit(StateVisitor& visitor) {
  visitor("value", value);
  visitor("violation", violation);
  visitor("feasible", feasible);
}

bool Estimate::beats(const Estimate& other) const {
  const auto cautious = [](Estimate estimate) {
    if (estimate.error < HUGE_VAL) estimate.quality.value += 2 * estimate.error;
    return estimate.quality;
  };
  return cautious(*this).beats(cautious(other));
}

void Outcomes::extend(Index size) {
  if (size <= this->size()) return;
  values_.resize(size, std::numeric_limits<double>::quiet_NaN());
  constraints_.resize(size * options_.constraints.size());
}

void Outcomes::reset(Index size) {
  values_.assign(size, std::numeric_limits<double>::quiet_NaN());
  constraints_.assign(size * options_.constraints.size(), 0.0);
  recorded_ = 0;
}

bool Outcomes::record(Index row, double value, std::span<const double> constraints) {
  if (!has(row)) ++recorded_;
  if (options_.maximize) value = -value;
  // Outside the feasible region, -inf does not show that the problem is unbounded.
  const bool failed = !(value < HUGE_VAL) ||
                      (value == -HUGE_VAL && !quality(value, constraints).feasible) ||
                      !std::ranges::all_of(constraints, [](double c) { return std::isfinite(c); });
  values_[row] = failed ? HUGE_VAL : value;
  std::ranges::copy(constraints, constraints_.begin() + row * std::ssize(constraints));
  return failed;
}

Index Outcomes::record_all(std::span<const double> values, MatrixView constraints) {
  Index failures = 0;
  for (Index row = 0; row < size(); ++row)
    failures += record(row, values[row], constraints[row]) ? 1 : 0;
  return failures;
}

Quality Outcomes::quality(double value, std::span<const double> constraints) const {
  double violation = 0;
  for (std::size_t k = 0; k < constraints.size(); ++k) {
    const Constraint& limits = options_.constraints[k];
    violation = std::max({violation, limits.low - constraints[k], constraints[k] - limits.high});
  }
  return {value, violation, violation <= options_.constraint_tolerance};
}

Quality Outcomes::quality(Index row) const { return quality(values_[row], constraints()[row]); }

Estimate Outcomes::estimate(Index row) const {
  const Moments moments = finite_moments(values_);
  Quality found = quality(row);
  if (std::isfinite(found.value)) found.value = moments.mean;
  return {found, moments.error()};
}

Estimate Outcomes::average() const {
  const Moments moments = finite_moments(values_);
  if (moments.count == 0) return {};
  std::vector<double> means(options_.constraints.size());
  double count = 0;
  for (Index row = 0; row < size(); ++row) {
    if (!std::isfinite(values_[row])) continue;
    ++count;
    for (std::size_t k = 0; k < means.size(); ++k)
      means[k] += (constraints()[row][k] - means[k]) / count;
  }
  return {quality(moments.mean, means), moments.error()};
}

std::optional<Index> Outcomes::row_beating(const Quality& other) const {
  std::optional<Index> found;
  Quality best = other;
  for (Index row = 0; row < size(); ++row) {
    if (best.feasible && !(values_[row] < best.value)) continue;
    const Quality candidate = quality(row);
    if (!candidate.beats(best)) continue;
    best = candidate;
    found = row;
  }
  return found;
}

void Outcomes::visit(StateVisitor& visitor) {
  visit_sized(visitor, "values", values_);
  visit_sized(visitor, "constraints", constraints_);
  expect_consistent(constraints_.size() == values_.size() * options_.constraints.size(),
                    "constraints");
  recorded_ = std::ranges::count_if(values_, [](double value) { return !std::isnan(value); });
}

}  // namespace natevo::detail
