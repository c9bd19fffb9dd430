#pragma once

#include <vector>

#include "search/sampler.hpp"

namespace natevo::detail {

/// Narrow enough to stay in the basin where it starts.
constexpr double small_search_width = 0.3;

/// Where each restart begins, how wide and with what population, and when it is not worth
/// finishing.
class Restarts {
 public:
  struct Choice {
    /// These three are as in Origin.
    std::vector<double> centre;
    bool scatter;
    double width;
    Index popsize;
  };

  /// Refers to the recipe.
  explicit Restarts(const Recipe& recipe) : recipe_(recipe) {}

  Index count() const { return count_; }
  /// Takes the search that has ended, the run's evaluations and its best point, which may be empty.
  Choice next(const Sampler& ended, Index evaluations, std::span<const double> best);
  /// Takes the latest outcomes of a restart that has not beaten the confirmed minimum, which has
  /// those residuals. Returns whether another restart would be a better use of the budget.
  bool is_futile(const Outcomes& outcomes, Index evaluations,
                 std::span<const double> residuals) const;

  void visit(StateVisitor& visitor);

 private:
  bool takes_turns() const { return recipe_.plan.uses_model && !recipe_.problem.options.restarts; }
  /// How many times the next search doubles the first population.
  Index next_doublings(Index evaluations);
  void remember(std::span<const double> point);
  /// Of several scattered points, the one farthest from all that are remembered.
  std::vector<double> unexplored(std::span<const double> centre) const;

  const Recipe& recipe_;
  Index count_ = 0;
  /// The present search has the first population.
  bool small_ = true;
  /// The evaluations before the present search, and those of them in small searches.
  Index spent_ = 0, spent_small_ = 0;
  Index doublings_ = 0;
  /// Where the latest searches began and ended, as rows of folded coordinates.
  std::vector<double> visited_;
};

}  // namespace natevo::detail
