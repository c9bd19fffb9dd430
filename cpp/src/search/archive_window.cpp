#include "search/archive_window.hpp"

#include <algorithm>

namespace natevo::detail {

ArchiveWindow::ArchiveWindow(const Recipe& recipe, Archive& archive)
    : recipe_(recipe), archive_(archive) {
  if (wanted() && recipe.problem.has_linear_constraints()) find_linear_constraints();
}

void ArchiveWindow::find_linear_constraints() {
  const Space& space = recipe_.space;
  const std::vector<Constraint>& constraints = recipe_.problem.options.constraints;
  // A pinned variable has no coordinate, and only adds a constant.
  std::vector<Index> coordinates(recipe_.problem.size(), -1);
  for (Index j = 0; j < space.dimension(); ++j) coordinates[space.variable(j)] = j;
  for (Index k = 0; k < std::ssize(constraints); ++k) {
    std::vector<double> slopes(space.dimension());
    bool linear = !constraints[k].coefficients.empty();
    for (const auto& [variable, value] : constraints[k].coefficients) {
      const Index j = coordinates[variable];
      if (j < 0 || value == 0) continue;
      slopes[j] += value;
      linear = linear && !space.is_log(j);
    }
    if (!linear) continue;
    linear_columns_.push_back(k);
    linear_slopes_.insert(linear_slopes_.end(), slopes.begin(), slopes.end());
  }
}

Index ArchiveWindow::rows_wanted(Index popsize) const {
  const Outputs& outputs = recipe_.problem.outputs;
  return recipe_.plan.archive_rows(recipe_.space.dimension(), popsize, outputs.residual_count(),
                                   outputs.constraint_count());
}

double* ArchiveWindow::add(const Outcomes& outcomes, std::span<const Index> rows, Index popsize) {
  most_rows_ = std::max(most_rows_, rows_wanted(popsize));
  archive_.keep_latest(most_rows_);
  fresh_ += std::ssize(rows);
  return archive_.add(outcomes, rows);
}

void ArchiveWindow::show(Lagrangian& merit, Index added) {
  const Problem& problem = recipe_.problem;
  view_ = {.size = archive_.size(),
           .fresh = std::min(fresh_, archive_.size()),
           .added = added,
           .crowded = recipe_.crowd > 1 && !problem.options.popsize && recipe_.suits_a_model(),
           .points = archive_.points().data(),
           .merits = merit.merits(archive_).data(),
           .values = archive_.values().data(),
           .goal = problem.goal(),
           .residual_count = problem.outputs.residual_count(),
           .residuals = archive_.residuals().data,
           .constraint_count = problem.outputs.constraint_count(),
           .constraints = archive_.constraints().data,
           .low = problem.outputs.low().data(),
           .high = problem.outputs.high().data(),
           .tolerances = problem.outputs.tolerances().data(),
           .linear_count = std::ssize(linear_columns_),
           .linear_columns = linear_columns_.data(),
           .linear_slopes = linear_slopes_.data()};
}

void ArchiveWindow::visit(StateVisitor& visitor) {
  // In format 1 the whole archive was the search's.
  if (visitor.loading()) fresh_ = most_rows_ = archive_.size();
  visitor.counter("fresh_rows", fresh_);
  visitor.counter("most_rows", most_rows_);
}

}  // namespace natevo::detail
