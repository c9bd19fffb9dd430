#pragma once

#include "natevo/minimize.hpp"

namespace natevo {

/// The values of 2 to 4 objectives at one point. A NaN marks a failed evaluation.
using Objectives = std::function<std::vector<double>(std::span<const double> x)>;

/// Finds the trade-offs between several objectives, until max_evals or max_time is used up. A
/// simulation fills in Outcome::values. To watch or stop the run, give a Minimizer a hook.
Front pareto(const Objectives& objectives, const Start& x0, const Options& options);
Front pareto(const Simulation& simulation, const Start& x0, Options options);

}  // namespace natevo
