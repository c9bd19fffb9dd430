// Whether another search follows one that has ended, and how it starts.
#include "run/catalog.hpp"
#include "run/run.hpp"

namespace natevo::detail {
namespace {

constexpr Index most_restart_growth = 512;

}  // namespace

std::optional<Index> Run::doubled_popsize(Index most_growth) const {
  const Index doubled = 2 * search_->popsize();
  if (doubled > most_growth * plan_.popsize || !fits(plan_, problem_, space_, doubled))
    return std::nullopt;
  return doubled;
}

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
  start_search(doubled_popsize(most_restart_growth).value_or(search_->popsize()),
               {.point = centre, .scatter = true});
  ++restarts_;
  verdict_ = Verdict::none;
  incumbent_ = best_.feasible ? best_.value : HUGE_VAL;
  recent_ = {};
}

}  // namespace natevo::detail
