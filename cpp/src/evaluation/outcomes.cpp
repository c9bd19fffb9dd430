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
  constraints_.resize(size * outputs_.constraint_count());
  residuals_.resize(size * outputs_.residual_count());
}

void Outcomes::reset(Index size) {
  values_.clear();
  constraints_.clear();
  // Residuals can be many, and those of a missing row are never read.
  residuals_.resize(size * outputs_.residual_count());
  recorded_ = 0;
  extend(size);
}

void Outcomes::widen() {
  if (const Index count = size() * outputs_.constraint_count(); count != std::ssize(constraints_))
    constraints_.assign(count, std::numeric_limits<double>::quiet_NaN());
  residuals_.resize(size() * outputs_.residual_count());
}

bool Outcomes::record(Index row, const Reading& reading) {
  if (!has(row)) ++recorded_;
  const double value = options_.maximize ? -reading.value : reading.value;
  const std::span<const double> constraints = reading.constraints;
  // Outside the feasible region, -inf does not show that the problem is unbounded.
  const bool failed = !(value < HUGE_VAL) ||
                      (value == -HUGE_VAL && !quality(value, constraints).feasible) ||
                      !std::ranges::all_of(constraints, [](double c) { return std::isfinite(c); });
  values_[row] = failed ? HUGE_VAL : value;
  const auto first = constraints_.begin() + row * outputs_.constraint_count();
  // An evaluation may have failed before the number of constraints was known.
  std::fill(std::ranges::copy(constraints, first).out, first + outputs_.constraint_count(),
            std::numeric_limits<double>::quiet_NaN());
  if (std::ssize(reading.residuals) == outputs_.residual_count())
    std::ranges::copy(reading.residuals, residuals_.begin() + row * outputs_.residual_count());
  return failed;
}

Index Outcomes::record_all(std::span<const double> values) {
  const double sign = options_.maximize ? -1.0 : 1.0;
  for (Index row = 0; row < size(); ++row)
    values_[row] = sign * values[row] < HUGE_VAL ? sign * values[row] : HUGE_VAL;
  recorded_ = size();
  return std::ranges::count(values_, HUGE_VAL);
}

Quality Outcomes::quality(double value, std::span<const double> constraints) const {
  Quality found{.value = value, .feasible = true};
  for (std::size_t k = 0; k < constraints.size(); ++k) {
    const double violation =
        std::max(outputs_.low()[k] - constraints[k], constraints[k] - outputs_.high()[k]);
    found.violation = std::max(found.violation, violation);
    if (violation > outputs_.tolerances()[k]) found.feasible = false;
  }
  return found;
}

Quality Outcomes::quality(Index row) const { return quality(values_[row], constraints()[row]); }

Estimate Outcomes::estimate(Index row) const {
  const Moments moments = finite_moments(values_);
  Quality found = quality(row);
  if (std::isfinite(found.value)) found.value = moments.mean;
  return {found, moments.error()};
}

std::vector<double> Outcomes::averages(MatrixView table) const {
  std::vector<double> means(table.columns);
  double count = 0;
  for (Index row = 0; row < size(); ++row) {
    if (!std::isfinite(values_[row])) continue;
    ++count;
    for (std::size_t k = 0; k < means.size(); ++k) means[k] += (table[row][k] - means[k]) / count;
  }
  return means;
}

Estimate Outcomes::average() const {
  const Moments moments = finite_moments(values_);
  if (moments.count == 0) return {};
  return {quality(moments.mean, averages(constraints())), moments.error()};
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
  visit_sized(visitor, "residuals", residuals_);
  expect_consistent(std::ssize(constraints_) == size() * outputs_.constraint_count() &&
                        std::ssize(residuals_) == size() * outputs_.residual_count(),
                    "constraints or residuals");
  recorded_ = std::ranges::count_if(values_, [](double value) { return !std::isnan(value); });
}

}  // namespace natevo::detail
