#include "natevo/pareto.hpp"

#include "pareto/pareto_run.hpp"

namespace natevo {

Front pareto(const Objectives& objectives, const Start& x0, const Options& options) {
  return pareto([&](std::span<const double> x) { return Outcome{.values = objectives(x)}; }, x0,
                options);
}

Front pareto(const Simulation& simulation, const Start& x0, Options options) {
  if (options.objectives == 1) options.objectives = Options::several;
  Minimizer minimizer(x0, options);
  minimizer.run(simulation);
  return minimizer.optimizer().front();
}

bool Optimizer::has_front() const { return run_->problem().has_front(); }
std::size_t Optimizer::objective_count() const {
  return has_front() ? run_->problem().outputs.objective_count() : 1;
}

Front Optimizer::front() const {
  if (!has_front()) throw std::logic_error("a front needs several objectives, but there is one");
  const std::scoped_lock guard(run_->guard());
  auto [x, fun] = static_cast<const detail::ParetoRun&>(*run_).front();
  return {std::move(x), std::move(fun), summary(), evaluations()};
}

}  // namespace natevo
