#include "run/report.hpp"

#include <algorithm>
#include <array>

#include "shared/errors.hpp"

namespace natevo {

std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 10> names{
      "running", "target",    "converged", "max_evals",       "max_time",
      "flat",    "stagnated", "diverged",  "no_finite_value", "callback"};
  return names.at(static_cast<std::size_t>(status));
}

namespace detail {
namespace {

/// The names of the first few variables that run along a valley.
std::string valley_names(const Run& run) {
  constexpr std::size_t shown = 8;
  const std::vector<std::int64_t>& valley = run.planner().check().valley();
  const std::vector<Variable>& typed = run.problem().variables;
  std::string names;
  for (const Index i : std::span(valley).first(std::min(valley.size(), shown))) {
    names += text(names.empty() ? "" : ", ", "x[",
                  typed.empty() ? text(i) : text('"', typed[i].name, '"'), "]");
  }
  return valley.size() > shown ? names + ", ..." : names;
}

/// The evaluation since which the best value has kept six digits, if that was a while ago and the
/// samples have drawn together there.
std::optional<std::int64_t> settled_since(const History& history, const Summary& summary) {
  const auto within = [&](double share) {
    return [&summary, share](double value) {
      return std::abs(value - summary.fun) <= share * std::abs(summary.fun);
    };
  };
  const auto row = std::ranges::find_if(history.best, within(1e-6)) - history.best.begin();
  const auto later = std::span(history.median).subspan(row);
  if (std::ranges::count_if(later, within(1e-4)) < 3) return std::nullopt;
  const std::int64_t since = history.evaluations[row];
  return 5 * since <= 4 * summary.nfev ? std::optional(since) : std::nullopt;
}

std::string message(const Run& run, const Summary& summary) {
  const Options& options = run.problem().options;
  const Status status = summary.status;
  const Verdict verdict = run.planner().verdict();
  const bool averaged = run.answer().is_average();
  const auto budget = [&](std::string_view name, auto limit) {
    const auto since =
        summary.success || averaged ? std::nullopt : settled_since(run.history(), summary);
    if (since) {
      return text(name, " = ", limit,
                  " is used up. The best value has changed by less than a "
                  "millionth since evaluation ",
                  *since, ", but is not confirmed as an optimum.");
    }
    const char* const done = averaged
                                 ? "The search came as close as the noise allows."
                                 : "The best point is a minimum, and restarts found none better.";
    return text(name, " = ", limit, " is used up. ",
                summary.success ? done : text("Raise ", name, " to let the search go on."));
  };
  const auto reason = [&]() -> std::string {
    switch (status) {
      case Status::running:
        return "The search has not ended.";
      case Status::target:
        return text("Reached the target ", options.target.value_or(0), ".");
      case Status::converged:
        if (options.target)
          return "Converged short of the target, perhaps to a local optimum. Allow restarts with "
                 "max_evals or restarts.";
        return averaged ? "Converged as far as the noise allows." : "Converged.";
      case Status::max_evals:
        return budget("max_evals", options.max_evals.value_or(0));
      case Status::max_time:
        return budget("max_time", options.max_time.value_or(0));
      case Status::flat:
        return "The objective is flat here: the samples all get the same value. Check that it "
               "depends on x, or try another x0 or a larger sigma0.";
      case Status::stagnated:
        if (verdict == Verdict::singular)
          return "The Fisher matrix is singular. Use damping, or a larger popsize.";
        if (verdict == Verdict::broken)
          return "The method's numbers overflowed. Use a lower learning_rate or another method.";
        if (!run.planner().check().valley().empty())
          return text("No minimum was found: ", valley_names(run),
                      " ran off along a valley in which the value hardly changes, and which may "
                      "have no end. Add bounds, or start nearer the optimum's order of magnitude.");
        if (averaged)
          return "The values stopped improving before noise hid them. Try another method.";
        return "The values stopped improving at a point that is not surely a minimum. If the "
               "objective is "
               "noisy, set noisy; else allow restarts with max_evals, or try another method.";
      case Status::diverged:
        if (std::isinf(summary.fun))
          return text("The objective returned ", summary.fun,
                      ", so it is unbounded. Return NaN for a failed evaluation, or add bounds.");
        return "The search ran off to infinity, so the objective seems unbounded. Check its sign, "
               "add bounds, or start nearer the optimum's order of magnitude.";
      case Status::no_finite_value:
        return "No evaluation gave a finite value. Check the objective, or start from an x0 where "
               "it works.";
      case Status::callback:
        return "Stopped by the callback.";
    }
    return "";
  };
  std::string said = reason();
  if (std::isnan(summary.fun) && summary.nfev > 0 && status != Status::no_finite_value) {
    said += " No evaluation has given a finite value.";
  }
  const std::string_view caveat = run.answer().caveat();
  if (std::isfinite(summary.fun) && !caveat.empty()) said += text(" ", caveat);
  if (summary.violation > 0 && !run.answer().estimate().quality.feasible) {
    said += text(" No feasible point was found: the least violation is ", summary.violation, ".");
  }
  return said;
}

}  // namespace

Summary summarize(const Run& run) {
  const Problem& problem = run.problem();
  const auto [best, error] = run.answer().estimate();
  Summary found;
  if (best.exists()) found.fun = problem.sign() * best.value;
  found.fun_error = error;
  found.violation = best.violation;
  found.nfev = run.budget().evaluations();
  found.nit = run.ledger().generation_number();
  found.failed_evals = run.budget().failures();
  found.restarts = run.planner().restarts();
  found.status = run.status();
  found.seed = problem.seed();
  found.method = run.method().name();

  const bool ended = found.status != Status::running && found.status != Status::callback &&
                     found.status != Status::diverged;
  const bool converged = ended && run.answer().confirmed(run.planner().search());
  found.success = best.exists() && best.feasible &&
                  (problem.options.target ? found.status == Status::target : converged);
  found.message = message(run, found);
  return found;
}

}  // namespace detail
}  // namespace natevo
