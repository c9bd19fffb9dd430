#include "run/evaluations.hpp"

#include <algorithm>
#include <limits>

#include "run/records.hpp"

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

void Evaluations::reset(Index size) {
  values_.assign(size, std::numeric_limits<double>::quiet_NaN());
  constraints_.assign(size * options_.constraints.size(), 0.0);
  recorded_ = 0;
}

bool Evaluations::record(Index row, double value, std::span<const double> constraints) {
  if (!has(row)) ++recorded_;
  if (options_.maximize) value = -value;
  const bool failed = !(value < HUGE_VAL) ||
                      !std::ranges::all_of(constraints, [](double c) { return std::isfinite(c); });
  values_[row] = failed ? HUGE_VAL : value;
  std::ranges::copy(constraints, constraints_.begin() + row * std::ssize(constraints));
  return failed;
}

Index Evaluations::record_all(std::span<const double> values, MatrixView constraints) {
  Index failures = 0;
  for (Index row = 0; row < size(); ++row)
    failures += record(row, values[row], constraints[row]) ? 1 : 0;
  return failures;
}

Quality Evaluations::quality(Index row) const {
  double violation = 0;
  for (std::size_t k = 0; k < options_.constraints.size(); ++k) {
    const double c = constraints()[row][k];
    violation =
        std::max({violation, options_.constraints[k].low - c, c - options_.constraints[k].high});
  }
  return {values_[row], violation, violation <= options_.constraint_tolerance};
}

std::optional<Index> Evaluations::row_beating(const Quality& other) const {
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

void Evaluations::visit(StateVisitor& visitor) {
  visit_sized(visitor, "values", values_);
  visit_sized(visitor, "constraint_values", constraints_);
  expect_consistent(constraints_.size() == values_.size() * options_.constraints.size(),
                    "constraint_values");
  recorded_ = std::ranges::count_if(values_, [](double value) { return !std::isnan(value); });
}

}  // namespace natevo::detail
