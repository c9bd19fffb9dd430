#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "run/run.hpp"

namespace natevo::detail {

std::string serialize(Run& run);
std::unique_ptr<Run> deserialize(std::string_view bytes, const Distribution* family);
/// Loads a run of the same problem, and gives it this problem's limits and functions.
std::unique_ptr<Run> resume(std::string_view bytes, Problem problem, bool seed_given);

}  // namespace natevo::detail
