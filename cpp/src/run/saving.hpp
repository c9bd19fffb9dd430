#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "run/run.hpp"

namespace natevo::detail {

/// Makes a run of the kind that the problem needs, from a checkpoint's method and population.
using RunMaker = std::unique_ptr<Run>(Problem problem, const Method& chosen, Index popsize);
/// For one objective.
std::unique_ptr<Run> make_plain_run(Problem problem, const Method& chosen, Index popsize);

std::string serialize(Run& run);
std::unique_ptr<Run> deserialize(std::string_view bytes, const Distribution* family,
                                 RunMaker& make);
/// Loads a run of the same problem, and gives it this problem's limits and functions.
std::unique_ptr<Run> resume(std::string_view bytes, Problem problem, bool seed_given,
                            RunMaker& make);

}  // namespace natevo::detail
