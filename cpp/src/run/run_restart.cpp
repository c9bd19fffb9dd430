// Whether another search follows one that has ended, and how it starts.
#include "run/catalog.hpp"
#include "run/run.hpp"

namespace natevo::detail {
namespace {

constexpr Index most_restart_growth = Index{1} << RestartShares::most_doublings;
/// Narrow enough to stay in the basin where it starts.
constexpr double small_search_width = 0.3;

/// With a model, a small search finds the bottom of a basin cheaply. A cap on the restarts is
/// better spent on large ones.
bool small_searches_pay(const Method& method, const Problem& problem, const Space& space) {
  const auto* settings = std::get_if<ArchiveNES>(&method.settings);
  return settings != nullptr && settings->model && !problem.options.restarts &&
         suits_a_model(problem, space);
}

}  // namespace

bool Run::may_restart() const {
  const Options& options = problem_.options;
  if (options.restarts) return restarts_ < *options.restarts;
  return options.max_evals || (options.max_time && std::isfinite(*options.max_time));
}

void Run::restart_if_allowed() {
  if (verdict_ == Verdict::none || !may_restart() || reached_target()) return;
  // These would only happen again.
  const bool constant = verdict_ == Verdict::flat && !informed_ && restarts_ == 0;
  if (constant || verdict_ == Verdict::diverged || verdict_ == Verdict::no_finite_value ||
      verdict_ == Verdict::singular || search_->popsize() == 1) {
    return;
  }
  // The best point says where good values lie, and x0 keeps the searches from all ending there.
  std::vector<double> centre = problem_.x0;
  for (std::size_t i = 0; i < best_point_.size(); ++i)
    centre[i] += (best_point_[i] - centre[i]) / 2;
  Origin origin{.point = centre, .scatter = true};
  Index popsize = search_->popsize();
  if (small_searches_pay(method_, problem_, space_)) {
    Index doublings = shares_.next(evaluations_);
    if (doublings == 0) origin.width = small_search_width;
    while (!fits(plan_, problem_, space_, plan_.popsize << doublings)) --doublings;
    popsize = plan_.popsize << doublings;
  } else if (2 * popsize <= most_restart_growth * plan_.popsize &&
             fits(plan_, problem_, space_, 2 * popsize)) {
    popsize *= 2;
  }
  start_search(popsize, origin);
  ++restarts_;
  verdict_ = Verdict::none;
  incumbent_ = best_.feasible ? best_.value : HUGE_VAL;
  recent_ = {};
}

}  // namespace natevo::detail
