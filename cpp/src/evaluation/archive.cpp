#include "evaluation/archive.hpp"

#include <algorithm>

#include "shared/fields.hpp"

namespace natevo::detail {

void Archive::clear() {
  for (auto* numbers : {&points_, &values_, &constraints_, &residuals_}) numbers->clear();
  first_ = 0;
}

void Archive::keep_latest(Index count) {
  first_ += std::max<Index>(size() - count, 0);
  if (4 * first_ > size()) compact();
}

void Archive::compact() {
  points_.erase(points_.begin(), points_.begin() + first_ * dimension_);
  values_.erase(values_.begin(), values_.begin() + first_);
  constraints_.erase(constraints_.begin(),
                     constraints_.begin() + first_ * outputs_.constraint_count());
  residuals_.erase(residuals_.begin(), residuals_.begin() + first_ * outputs_.residual_count());
  first_ = 0;
}

double* Archive::add(const Outcomes& outcomes, std::span<const Index> rows) {
  for (const Index row : rows) {
    values_.push_back(outcomes.values()[row]);
    const std::span<const double> constraints = outcomes.constraints()[row];
    constraints_.insert(constraints_.end(), constraints.begin(), constraints.end());
    const std::span<const double> residuals = outcomes.residuals()[row];
    residuals_.insert(residuals_.end(), residuals.begin(), residuals.end());
  }
  points_.resize(values_.size() * dimension_);
  return std::span(points_).last(rows.size() * dimension_).data();
}

void Archive::visit(StateVisitor& visitor) {
  compact();
  visit_sized(visitor, "points", points_);
  visit_sized(visitor, "values", values_);
  visit_sized(visitor, "constraints", constraints_);
  visit_sized(visitor, "residuals", residuals_);
  expect_consistent(std::ssize(points_) == size() * dimension_ &&
                        std::ssize(constraints_) == size() * outputs_.constraint_count() &&
                        std::ssize(residuals_) == size() * outputs_.residual_count(),
                    "archive/points or values");
}

}  // namespace natevo::detail
