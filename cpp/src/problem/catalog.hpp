#pragma once

#include "problem/problem.hpp"
#include "problem/space.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

/// All that the searches of a run are built from. It refers to the problem and the space.
struct Recipe {
  /// `chosen` is the method of a saved run, or else "auto" to go by the problem. Throws
  /// std::invalid_argument if the method does not suit the problem or would not fit in memory.
  Recipe(const Problem& problem, const Space& space, const Method& chosen);

  /// Chooses again, for a problem that has more outputs than were known.
  void choose(const Method& chosen);
  /// The method fits a model to the values, and nothing else shapes them.
  bool suits_a_model() const { return plan.uses_model && !problem.constrained(); }
  /// Whether the method keeps within the memory limit with this population.
  bool fits(Index popsize) const;

  Method method;
  /// With the first population size filled in.
  Plan plan;
  /// The default population is a multiple of this, so that it fills the workers.
  Index crowd = 1;
  const Problem& problem;
  const Space& space;
};

}  // namespace natevo::detail
