#pragma once

#include "run/problem.hpp"
#include "run/space.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

/// The method that "auto" stands for, or else the one asked for.
Method choose_method(const Problem& problem, const Space& space);

/// The method's plan, with the first population size filled in. Throws std::invalid_argument if it
/// does not suit the problem or would not fit in memory.
Plan checked_plan(const Method& method, const Problem& problem, const Space& space);

/// False with noise, constraints or discrete variables, where the ranks have to carry the search.
bool suits_a_model(const Problem& problem, const Space& space);

/// Whether the method keeps within the memory limit with this population.
bool fits(const Plan& plan, const Problem& problem, const Space& space, Index popsize);

}  // namespace natevo::detail
