// The part of Optimizer that deals in single points.
#include <algorithm>

#include "api/rows.hpp"
#include "natevo/optimizer.hpp"
#include "run/run.hpp"

namespace natevo {
namespace {

Trial to_trial(const detail::Ticket& ticket) {
  return {ticket.id, ticket.x, static_cast<std::uint32_t>(ticket.seed)};
}

}  // namespace

Known Known::from(const Evaluations& evaluations) {
  Known known{Matrix(evaluations.size(), evaluations.x.columns)};
  std::copy_n(evaluations.x.data, known.points.data.size(), known.points.data.begin());
  for (std::size_t row = 0; row < evaluations.size(); ++row)
    known.outcomes.push_back(evaluations.outcome(row));
  return known;
}

bool Optimizer::holds(std::span<const double> x) const {
  return x.size() == dimension() && run_->space().holds(x);
}

Trial Optimizer::suggest() {
  const std::scoped_lock guard(run_->guard());
  return to_trial(*run_->trials().suggest());
}

void Optimizer::observe(std::int64_t id, double value, const Details& rest) {
  observe(id, Outcome{value}, rest);
}

void Optimizer::observe(std::int64_t id, const Outcome& outcome, const Details& rest) {
  const std::scoped_lock guard(run_->guard());
  const std::span<const double> suggested = run_->trials().find(id).x;
  if (!rest.x.empty() && !holds(rest.x)) {
    detail::reject("x must have ", dimension(),
                   " finite entries within the bounds, and whole ones where a variable is");
  }
  std::span<const double> given = rest.constraints;
  std::vector<double> computed(given.empty() ? constraint_count() : 0);
  if (!computed.empty()) {
    detail::call_constraints(constraints(), rest.x.empty() ? suggested : rest.x, computed);
    given = computed;
  }
  detail::require(given.size() == constraint_count(), "the number of constraint values",
                  given.size(), "that of the optimiser's constraints");
  run_->trials().observe(id, outcome, given, rest.x);
}

void Optimizer::cancel(std::int64_t id) {
  const std::scoped_lock guard(run_->guard());
  run_->trials().cancel(id);
}

Trial Optimizer::trial(std::int64_t id) const {
  const std::scoped_lock guard(run_->guard());
  return to_trial(run_->trials().find(id));
}

std::vector<Trial> Optimizer::pending() const {
  const std::scoped_lock guard(run_->guard());
  std::vector<Trial> trials;
  for (const detail::Ticket& ticket : run_->trials().pending()) trials.push_back(to_trial(ticket));
  return trials;
}

void Optimizer::add(const Known& known) {
  const std::scoped_lock guard(run_->guard());
  const std::size_t rows = known.outcomes.size();
  const Matrix& points = known.points;
  if (rows == 0 && points.rows == 0) return;
  if (points.rows != rows || points.columns != dimension() ||
      points.data.size() != rows * dimension()) {
    detail::reject("the known points have shape (", points.rows, ", ", points.columns,
                   "), but for their ", rows, " outcomes they must have shape (", rows, ", ",
                   dimension(), ")");
  }
  const MatrixView rows_of_points = points;
  MatrixView values = known.constraints;
  Matrix computed(values.columns == 0 ? rows : 0, constraint_count());
  if (values.columns == 0) {
    for (std::size_t row = 0; row < rows && computed.columns > 0; ++row) {
      if (holds(rows_of_points[row]))
        detail::call_constraints(constraints(), rows_of_points[row], computed[row]);
    }
    values = computed;
  }
  if (values.rows != rows || values.columns != constraint_count()) {
    detail::reject("the known constraint values have shape (", values.rows, ", ", values.columns,
                   "), but they must have shape (", rows, ", ", constraint_count(), ")");
  }
  run_->additions().add(points, known.outcomes, values);
}

}  // namespace natevo
