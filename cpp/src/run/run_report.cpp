// Says how a run stands.
#include <algorithm>

#include "run/errors.hpp"
#include "run/run.hpp"

namespace natevo {

std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 10> names{
      "running", "target",    "converged", "max_evals",       "max_time",
      "flat",    "stagnated", "diverged",  "no_finite_value", "callback"};
  return names.at(static_cast<std::size_t>(status));
}

namespace detail {

Quality Run::leader() const {
  if (problem_.options.noisy) return search_estimate().quality;
  const std::optional<Index> row =
      current_.recorded() > 0 ? current_.row_beating(best_) : std::nullopt;
  return row ? current_.quality(*row) : best_;
}

template <class Out>
bool Run::best(std::span<Out> out) {
  if (!leader().exists()) return false;
  if (problem_.options.noisy) {
    noisy_point(repeated_estimate() ? repeated_ == Repeated::sample : mean_is_doubtful(), out);
  } else if (const std::optional<Index> row = current_.row_beating(best_)) {
    search_->points(generation_, *row, 1, out.data());
  } else {
    std::ranges::transform(best_point_, out.begin(), [](double x) { return static_cast<Out>(x); });
  }
  return true;
}

bool Run::reached_target() const {
  const Options& options = problem_.options;
  if (!options.target) return false;
  Estimate best{leader()};
  if (options.noisy) {
    const std::optional<Estimate> repeats = extra_.complete() ? repeated_estimate() : std::nullopt;
    if (!repeats && refuted_) return false;
    best = repeats.value_or(search_estimate());
  }
  // Luck must not pass for success.
  return best.quality.exists() && best.quality.feasible &&
         best.quality.value + 3 * best.error <=
             (options.maximize ? -*options.target : *options.target);
}

Status Run::status() const {
  const Quality best = leader();
  if (best.feasible && best.value == -HUGE_VAL) return Status::diverged;
  if (reached_target()) return Status::target;
  constexpr std::array by_verdict{Status::running,   Status::converged, Status::flat,
                                  Status::stagnated, Status::diverged,  Status::no_finite_value,
                                  Status::stagnated, Status::stagnated, Status::stagnated};
  if (verdict_ != Verdict::none) return by_verdict.at(static_cast<std::size_t>(verdict_));
  if (called_off_) return Status::callback;
  // Ask and tell can only spend whole generations.
  if (budget_left() < (driven_ ? reserve() + 1 : search_->popsize())) return Status::max_evals;
  return time_up_ ? Status::max_time : Status::running;
}

Summary Run::summary() const {
  const Options& options = problem_.options;
  Quality best = leader();
  Summary found;
  if (options.noisy) {
    const Estimate estimate = repeated_estimate().value_or(search_estimate());
    best = estimate.quality;
    found.fun_error = estimate.error;
  }
  if (best.exists()) found.fun = options.maximize ? -best.value : best.value;
  found.violation = best.violation;
  found.nfev = evaluations_;
  found.nit = generation_;
  found.failed_evals = failures_;
  found.restarts = restarts_;
  found.status = status();
  found.seed = problem_.seed();
  found.method = method_.name();

  const bool confirmed = (best_.value >= confirmed_from_ && leader().value >= confirmed_from_) ||
                         (noise_is_averaged() && search_leads());
  const bool ended = found.status != Status::running && found.status != Status::callback &&
                     found.status != Status::diverged;
  const bool converged = found.status == Status::converged || (ended && confirmed);
  found.success = best.exists() && best.feasible &&
                  (options.target ? found.status == Status::target : converged);
  found.message = message(found.status, found);
  return found;
}

std::string Run::message(Status status, const Summary& summary) const {
  const Options& options = problem_.options;
  const auto budget = [&](std::string_view name, auto limit) {
    const char* const done =
        options.noisy ? "The search came as close as the noise allows."
                      : "A search converged at the best point, and restarts found none better.";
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
        return options.noisy ? "Converged as far as the noise allows." : "Converged.";
      case Status::max_evals:
        return budget("max_evals", options.max_evals.value_or(0));
      case Status::max_time:
        return budget("max_time", options.max_time.value_or(0));
      case Status::flat:
        return "The objective is flat here: the samples all get the same value. Check that it "
               "depends on x, or try another x0 or a larger sigma0.";
      case Status::stagnated:
        if (verdict_ == Verdict::singular)
          return "The Fisher matrix is singular. Use damping, or a larger popsize.";
        if (verdict_ == Verdict::broken)
          return "The method's numbers overflowed. Use a lower learning_rate or another method.";
        if (options.noisy)
          return "The values stopped improving before noise hid them. Try another method.";
        return "The values stopped improving before the search converged. If the objective is "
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
  if (std::isnan(summary.fun) && evaluations_ > 0 && status != Status::no_finite_value) {
    said += " No evaluation has given a finite value.";
  }
  if (options.noisy && std::isfinite(summary.fun) && !repeated_estimate()) {
    said += " fun is the average of the samples around x, not of x itself.";
  }
  if (summary.violation > options.constraint_tolerance) {
    said += text(" No feasible point was found: the least violation is ", summary.violation, ".");
  }
  return said;
}

template bool Run::best(std::span<double>);
template bool Run::best(std::span<float>);

}  // namespace detail
}  // namespace natevo
