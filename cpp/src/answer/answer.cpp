#include "answer/answer.hpp"

#include "answer/best_point.hpp"
#include "answer/noisy_mean.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

std::vector<double> constraints_of(const Outcomes& outcomes, Index row) {
  const std::span<const double> values = outcomes.constraints()[row];
  return {values.begin(), values.end()};
}

}  // namespace

std::unique_ptr<Answer> Answer::create(const Problem& problem, Ledger& ledger,
                                       const Budget& budget) {
  if (problem.options.noisy) return std::make_unique<NoisyMean>(problem, ledger, budget);
  return std::make_unique<BestPoint>(problem, ledger);
}

void Answer::keep_extra_point(std::vector<double> point) {
  keep(std::move(point), ledger_.extra());
}

void Answer::keep(std::vector<double> point, const Outcomes& outcome) {
  kept_ = outcome.quality(0);
  kept_point_ = std::move(point);
  row_constraints_ = constraints_of(outcome, 0);
  const std::span<const double> residuals = outcome.residuals()[0];
  kept_residuals_.assign(residuals.begin(), residuals.end());
}

void Answer::copy_row(Index row, std::vector<double>& point) {
  point.resize(problem_.x0.size());
  ledger_.points(row, 1, point.data());
  row_constraints_ = constraints_of(ledger_.generation(), row);
}

Witness Answer::row_witness(Index row, const Estimate& estimate) const {
  std::vector<double> point(problem_.x0.size());
  ledger_.points(row, 1, point.data());
  return {std::move(point), estimate, constraints_of(ledger_.generation(), row),
          ledger_.generation_number()};
}

void Answer::confirm(double slack, std::vector<double> covariance) {
  // An infeasible point could vouch for any feasible one, however much higher.
  if (!kept_.feasible) return;
  confirmed_down_to_ = kept_.value - slack;
  covariance_ = std::move(covariance);
}

bool Answer::confirmed(const Search& /*search*/) const {
  return confirmed_down_to_ && std::min(kept_.value, leader().quality.value) >= *confirmed_down_to_;
}

void Answer::visit(StateVisitor& visitor) {
  visit_part(visitor, "kept", kept_);
  visit_sized(visitor, "kept_point", kept_point_);
  expect_consistent(kept_point_.size() == (kept_.exists() ? problem_.x0.size() : 0), "kept_point");
  visit_sized(visitor, "row_constraints", row_constraints_);
  expect_consistent(row_constraints_.empty() ||
                        std::ssize(row_constraints_) == problem_.outputs.constraint_count(),
                    "row_constraints");
  visit_sized(visitor, "kept_residuals", kept_residuals_);
  expect_consistent(
      kept_residuals_.empty() || std::ssize(kept_residuals_) == problem_.outputs.residual_count(),
      "kept_residuals");
  visit_optional(visitor, "confirmed_down_to", confirmed_down_to_);
  visit_sized(visitor, "covariance", covariance_);
  expect_consistent(
      covariance_.empty() || std::ssize(covariance_) == problem_.size() * problem_.size(),
      "covariance");
}

}  // namespace natevo::detail
