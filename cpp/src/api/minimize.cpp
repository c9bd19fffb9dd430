#include "natevo/minimize.hpp"

#include <cmath>

#include "shared/errors.hpp"

namespace natevo {
namespace {

template <class Function>
Result solve(const Function& objective, const Start& x0, const Options& options) {
  Minimizer minimizer(x0, options);
  minimizer.run(objective);
  return minimizer.optimizer().result();
}

}  // namespace

Result minimize(const Objective& objective, const Start& x0, const Options& options) {
  return solve(objective, x0, options);
}

Result minimize(const BatchObjective& objective, const Start& x0, const Options& options) {
  return solve(objective, x0, options);
}

Result minimize(const Simulation& simulation, const Start& x0, const Options& options) {
  return solve(simulation, x0, options);
}

Result minimize(const SeededSimulation& simulation, const Start& x0, Options options) {
  options.pass_seed = true;
  return solve(simulation, x0, options);
}

Result least_squares(const ResidualFunction& residuals, const Start& x0, const Options& options) {
  return minimize([&](std::span<const double> x) { return Outcome{.residuals = residuals(x)}; }, x0,
                  options);
}

Result least_squares(const Simulation& simulation, const Start& x0, const Options& options) {
  const auto checked = [&](std::span<const double> x) {
    Outcome outcome = simulation(x);
    if (std::isfinite(outcome.value.value_or(HUGE_VAL)))
      detail::reject("least_squares got an outcome with a value, but it must have residuals");
    return outcome;
  };
  return minimize(checked, x0, options);
}

Result maximize(const Simulation& simulation, const Start& x0, Options options) {
  options.maximize = true;
  return solve(simulation, x0, options);
}

Result maximize(const Objective& objective, const Start& x0, Options options) {
  options.maximize = true;
  return solve(objective, x0, options);
}

Result maximize(const BatchObjective& objective, const Start& x0, Options options) {
  options.maximize = true;
  return solve(objective, x0, options);
}

}  // namespace natevo
