// What follows a generation: a step, a change of scale or the end of the search.
#include <algorithm>

#include "run/run.hpp"

namespace natevo::detail {

Watch Run::watch() const {
  Index variables = std::max<Index>(space_.dimension() + std::ssize(space_.choices()), 1);
  // Among discrete values the rules wait until every neighbour has had a few tries.
  if (!space_.has_reals()) variables = std::max(variables, search_->generations_per_try());
  return {.variables = variables,
          .popsize = search_->popsize(),
          .patience = plan_.patience,
          .has_reals = space_.has_reals(),
          .has_remedy = plan_.anneal || problem_.options.noisy};
}

bool Run::coarse_merits() const {
  return problem_.single_precision() && !problem_.options.constraints.empty();
}

Verdict Run::learn(const Ranking& ranking) {
  if (ranking.size == 1) return ranking.finite == 1 ? Verdict::converged : Verdict::no_finite_value;
  const bool telling =
      ranking.values[ranking.order[0]] < ranking.values[ranking.order[ranking.size - 1]];
  if (!telling && (!informed_ || ranking.finite == 0)) return grope(ranking);
  blind_ = 0;
  informed_ = true;
  const double reach = search_->spread().reach;
  if (telling) {
    lagrangian_->rescore(search_->memory(), current_);
    if (!search_->update(generation_, ranking)) return Verdict::singular;
  }

  const Verdict verdict = judge(ranking);
  // A method may run out of precision on its way to infinity.
  const bool lost = verdict == Verdict::broken || verdict == Verdict::stagnated;
  return lost && reach > 1e10 * first_reach_ ? Verdict::diverged : verdict;
}

/// All values are failures, or all equal from the start: the spread may be far too wide or narrow.
/// It tries 1/4, 4, 1/16, 16, ... times the spread, or only narrower ones if x0 was better.
Verdict Run::grope(const Ranking& ranking) {
  constexpr Index attempts = 24;
  // With many failures, a generation of nothing else can come by chance.
  const Index attempt = ++blind_ - (informed_ ? 8 : 1);
  if (attempt < 1 || verdict_ != Verdict::none) return Verdict::none;
  const bool only_narrower = !informed_ && restarts_ == 0 && problem_.options.constraints.empty() &&
                             best_.value < ranking.values[0];
  const auto exponent = [&](Index k) {
    if (k > attempts) return Index{0};
    if (only_narrower) return -k;
    return k % 2 == 1 ? -(k + 1) / 2 : k / 2;
  };
  search_->stretch(std::pow(4.0, static_cast<double>(exponent(attempt) - exponent(attempt - 1))));
  if (attempt <= attempts) return Verdict::none;
  if (ranking.finite > 0) return Verdict::flat;
  return leader().exists() ? Verdict::stagnated : Verdict::no_finite_value;
}

Verdict Run::judge(const Ranking& ranking) {
  const Spread& spread = search_->spread();
  if (!std::isfinite(spread.reach)) return Verdict::broken;
  if (spread.reach > farthest_) return Verdict::diverged;

  const Options& options = problem_.options;
  const double best = ranking.values[ranking.order[0]];
  // Margins keep sending some samples to other integers and choices, at times more than half.
  const bool discrete = !space_.integers().empty() || !space_.choices().empty();
  double middle =
      discrete ? ranking.values[ranking.order[(ranking.finite + 1) / 4]] : median(ranking);
  if (!space_.has_reals()) middle = best;
  // Wins and losses are not level just because most are wins.
  if (options.noisy && middle == best) middle = ranking.values[ranking.order[ranking.finite - 1]];
  // A target within reach of the present rate of progress is worth any precision.
  const double goal = (options.maximize ? -1.0 : 1.0) * options.target.value_or(std::nan(""));
  const bool hold = best > goal && best - goal < 1e3 * (middle - best) && spread.coarseness > 1e-30;
  // Another integer or choice is a step up, not a wall.
  const double worst = ranking.values[ranking.order[ranking.size - 1]];
  recheck_.observe(best, middle, discrete && worst < HUGE_VAL ? middle : worst, spread.average);
  const Verdict verdict = monitor_->observe(
      best, middle, spread, !options.noisy && may_restart() ? incumbent_ : HUGE_VAL, hold);
  if (options.noisy) return adapt_to_noise(ranking, verdict);
  if (space_.has_reals() && lagrangian_->settled() && !hold) return Verdict::converged;
  // Rounding errors above the tolerance keep the merits from settling.
  if (verdict == Verdict::stagnated && coarse_merits() && middle - best < 1e-6 * std::abs(best))
    return Verdict::converged;
  // Discrete values never stop varying: the neighbours have been tried, and none is better.
  if (verdict == Verdict::stagnated && !space_.has_reals() && search_->integers_are_narrow())
    return Verdict::converged;
  // On a boundary the merits level off long before the samples come within the tolerance.
  const bool too_wide = verdict == Verdict::converged && lagrangian_->worth(1) > 0 &&
                        spread.coarseness > 1 && space_.has_reals();
  if ((verdict == Verdict::stagnated || too_wide) && plan_.anneal && monitor_->forgive()) {
    search_->stretch(0.25);
    return Verdict::none;
  }
  return verdict;
}

/// Returns Verdict::none if it has started a search to check the one that ended.
Verdict Run::recheck(Verdict verdict) {
  const Options& options = problem_.options;
  const bool converged = verdict == Verdict::converged;
  // Discrete points do not lie on the boundary, so their merits are not their values.
  const bool comparable = space_.has_reals() || options.constraints.empty();
  const bool repeatable = comparable && !options.noisy && !problem_.distribution &&
                          best_.feasible && best_.exists() && search_->popsize() > 1;
  const bool leads = converged && best_.value < incumbent_;
  if (!repeatable || verdict == Verdict::diverged || !(leads || recheck_.active())) {
    recheck_ = {};
    return verdict;
  }
  // The best point gains from the tolerance and from rounding, and the merits do not.
  const double violation = lagrangian_->settled() ? options.constraint_tolerance : best_.violation;
  const double slack =
      2 * lagrangian_->worth(violation) + (coarse_merits() ? 1e-6 * std::abs(best_.value) : 0.0);
  // With a shape that fits, the minimum is about one gap per variable away at most. Merits also
  // fall with their multipliers, but once those have settled, no slope is left to creep along.
  const double most_descent =
      lagrangian_->settled() ? HUGE_VAL : 4 * static_cast<double>(space_.dimension() + 3);
  const Recheck::Outcome outcome =
      recheck_.conclude(best_.value, converged, !may_restart(), slack, most_descent);
  if (outcome == Recheck::Outcome::believed) return Verdict::converged;
  if (outcome == Recheck::Outcome::unconfirmed) return converged ? Verdict::stagnated : verdict;
  start_search(search_->popsize(), {.point = best_point_, .width = Recheck::width});
  return Verdict::none;
}

void Run::conclude(Verdict verdict) {
  if (verdict_ == Verdict::none && verdict != Verdict::none) verdict = recheck(verdict);
  // With a constant objective, any feasible point is the answer.
  if (verdict == Verdict::flat && informed_ && best_.feasible &&
      !problem_.options.constraints.empty() && !lagrangian_->objective_varied())
    verdict = Verdict::converged;
  if (verdict_ == Verdict::none && verdict != Verdict::none) {
    verdict_ = verdict;
    if (problem_.options.noisy) keep_noisy_answer();
    const double slack =
        std::max(1e-9 * std::abs(best_.value), 1e-12 * std::abs(monitor_->progress()));
    const bool at_best = !problem_.options.constraints.empty() || problem_.options.noisy
                             ? best_.value < incumbent_
                             : monitor_->lowest() <= best_.value + slack;
    if (verdict == Verdict::converged && at_best) confirmed_from_ = best_.value - slack;
  }
  if (verdict_ != Verdict::none) keep_usable();
}

/// Ask and tell go on after the end, so a search that has left its working range starts afresh.
void Run::keep_usable() {
  if (space_.dimension() == 0) return;
  const Spread& spread = search_->spread();
  if (spread.reach <= farthest_ && (spread.coarseness > 1e-3 || !space_.has_reals())) return;
  if (spread.reach > farthest_ || verdict_ == Verdict::diverged || !best_.exists()) {
    return start_search(search_->popsize(), {problem_.x0});
  }
  // A user's own distribution could only go back to its start, and the answer would be lost.
  if (problem_.distribution && std::isfinite(spread.reach)) return;
  std::vector<double> centre = best_point_;
  if (std::isfinite(spread.reach)) search_->mean(std::span(centre));
  start_search(search_->popsize(), {.point = centre, .narrow = true});
}

bool Run::steer() {
  // One such generation can come by chance, and an objective that fails everywhere must end.
  if ((informed_ && blind_ == 0) || steered_ >= 100 + 20 * watch().variables) return false;
  const Ranking ranking = ranker_.rank(lagrangian_->violations(current_));
  const double least = ranking.values[ranking.order[0]];
  if (least == 0 || least == ranking.values[ranking.order[ranking.size - 1]]) return false;
  ++steered_;
  return search_->update(generation_, ranking);
}

}  // namespace natevo::detail
