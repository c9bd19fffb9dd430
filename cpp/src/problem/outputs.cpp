#include "problem/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// tolerance = share_of_size * size, where the size is that of the constraint's limits, or else of
/// its values. A limit may be 0 but for rounding, so tolerance >= share_of_rounding * values.
constexpr double share_of_size = 1e-6, share_of_rounding = 1e-13;

bool are_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

template <class Extent>
bool holds(std::span<const Extent> shape, Index count) {
  double product = 1;
  for (const Extent extent : shape) product *= extent > 0 ? static_cast<double>(extent) : 0.0;
  return shape.empty() || product == static_cast<double>(count);
}

void expect_size(std::string_view name, Index size, std::optional<Index> earlier) {
  if (size == earlier.value_or(size)) return;
  reject("an evaluation gave ", size, " ", name, ", but earlier ones gave ", *earlier,
         ", and that number must stay the same (NaN marks a failed evaluation)");
}

}  // namespace

double Outputs::value_of(const Outcome& outcome) const {
  const Index count = std::min(std::ssize(outcome.values), most_objectives);
  if (has_front_ && count < 2) return std::nan("");
  double mean = 0;
  for (Index i = 0; i < count; ++i)
    mean += signs_[i] * outcome.values[i] / static_cast<double>(count);
  if (count > 0) return mean;
  const std::vector<double>& r = outcome.residuals;
  return outcome.value ? *outcome.value : std::transform_reduce(r.begin(), r.end(), r.begin(), 0.0);
}

Outputs::Outputs(const Options& options)
    : maximize_(options.maximize && options.objectives == 1),
      has_front_(options.objectives != 1),
      declared_(std::ssize(options.constraints)),
      given_tolerance_(options.constraint_tolerance) {
  const std::vector<bool>& flags = options.maximize_each;
  for (Index i = 0; i < most_objectives; ++i)
    signs_[i] = !flags.empty() && flags[std::min(i, std::ssize(flags) - 1)] ? -1 : 1;
  if (options.objectives > 1) residuals_ = options.objectives;
  for (const Constraint& constraint : options.constraints) {
    low_.push_back(constraint.low);
    high_.push_back(constraint.high);
  }
  set_tolerances();
}

void Outputs::set_tolerances() {
  sizes_.resize(low_.size());
  tolerances_.resize(low_.size());
  const auto finite_size = [](double x) { return std::isfinite(x) ? std::abs(x) : 0.0; };
  for (std::size_t k = 0; k < low_.size(); ++k) {
    const double limit = std::max(finite_size(low_[k]), finite_size(high_[k]));
    const double own =
        std::max(share_of_size * (limit > 0 ? limit : sizes_[k]), share_of_rounding * sizes_[k]);
    tolerances_[k] = given_tolerance_.value_or(std::min(own, loosest_tolerance));
  }
}

void Outputs::note_sizes(std::span<const double> constraints) {
  bool grown = false;
  for (std::size_t k = 0; k < constraints.size(); ++k) {
    if (!std::isfinite(constraints[k]) || std::abs(constraints[k]) <= sizes_[k]) continue;
    sizes_[k] = std::abs(constraints[k]);
    grown = true;
  }
  if (grown) set_tolerances();
}

void Outputs::check_objectives(const Outcome& outcome) const {
  const Index count = std::ssize(outcome.values);
  if (!has_front_) {
    if (count > 0)
      reject("an outcome has several values, but the run has one objective; use pareto");
    return;
  }
  if (!outcome.residuals.empty() || (outcome.value && count > 0))
    reject("with several objectives, an outcome must have their values in place of any other");
  // A failure needs no more than one number.
  const Index given = outcome.value ? 1 : count;
  if (given == 1 && !std::isfinite(outcome.value ? *outcome.value : outcome.values[0])) return;
  if (count < 2 || count > most_objectives) {
    reject("an evaluation gave ", given, given == 1 ? " value" : " values",
           ", but a Pareto front takes 2 to ", most_objectives,
           " objectives (NaN marks a failed evaluation)");
  }
  if (residuals_ && count != *residuals_ && value_of(outcome) < HUGE_VAL) {
    reject("an evaluation gave ", count, " values, but the run has ", *residuals_,
           " objectives, and that number must stay the same");
  }
}

bool Outputs::admit(const Outcome& outcome) {
  check_objectives(outcome);
  const Index residuals = std::ssize(columns_of(outcome));
  const Index inequalities = std::ssize(outcome.inequalities);
  const Index equalities = std::ssize(outcome.equalities);
  if (outcome.value.has_value() == (residuals > 0))
    reject("an outcome must have either a value or at least one residual, and not both");
  if (residuals > 0 && maximize_) reject("residuals are minimised, so maximize must be left out");
  require(residuals <= most_residuals, "the number of residuals", residuals,
          text("at most ", most_residuals));
  require(holds(std::span(outcome.residual_shape), residuals), "the number of residuals", residuals,
          "the product of residual_shape");
  require(declared_ + inequalities + equalities <= most_constraints, "the number of constraints",
          declared_ + inequalities + equalities, text("at most ", most_constraints));

  const bool constraints_work = are_finite(outcome.inequalities) && are_finite(outcome.equalities);
  const bool has_value = constraints_work && std::isfinite(value_of(outcome));
  // Where only the objective fails, the constraints can still lead the search.
  const bool has_constraints = has_value || (constraints_work && inequalities + equalities > 0);
  if (has_value) expect_size("residuals", residuals, residuals_);
  if (has_constraints) {
    expect_size("inequalities", inequalities, inequalities_);
    expect_size("equalities", equalities, equalities_);
  }

  const Index before = residual_count() + constraint_count();
  if (has_value && !residuals_) {
    residuals_ = residuals;
    residual_shape_.assign(outcome.residual_shape.begin(), outcome.residual_shape.end());
  }
  if (has_constraints && !inequalities_) {
    inequalities_ = inequalities;
    equalities_ = equalities;
    add_limits();
  }
  return residual_count() + constraint_count() > before;
}

void Outputs::add_limits() {
  low_.resize(declared_ + *inequalities_ + *equalities_, 0.0);
  high_.resize(declared_ + *inequalities_, HUGE_VAL);
  high_.resize(low_.size(), 0.0);
  set_tolerances();
}

void Outputs::write_constraints(const Outcome& outcome, std::span<double> row) const {
  const std::span<double> own = row.subspan(declared_);
  if (std::ssize(outcome.inequalities) != inequalities_ ||
      std::ssize(outcome.equalities) != equalities_) {
    return void(std::ranges::fill(own, std::nan("")));
  }
  std::ranges::copy(outcome.equalities, std::ranges::copy(outcome.inequalities, own.begin()).out);
}

void Outputs::visit(StateVisitor& visitor) {
  visit_optional(visitor, "residuals", residuals_);
  visit_sized(visitor, "residual_shape", residual_shape_);
  visit_optional(visitor, "inequalities", inequalities_);
  visit_optional(visitor, "equalities", equalities_);
  const auto within = [](std::optional<Index> count, Index most) {
    return count.value_or(0) >= 0 && count.value_or(0) <= most;
  };
  expect_consistent(within(residuals_, most_residuals) && within(inequalities_, most_constraints) &&
                        within(equalities_, most_constraints) &&
                        inequalities_.has_value() == equalities_.has_value() &&
                        holds(std::span<const Index>(residual_shape_), residual_count()),
                    "outputs");
  expect_consistent(!has_front_ || within(residuals_, most_objectives), "outputs");
  if (visitor.loading() && inequalities_) add_limits();
  visit_fixed(visitor, "constraint_sizes", sizes_);
  set_tolerances();
}

}  // namespace natevo::detail
