#include "run/planner.hpp"

#include <algorithm>
#include <utility>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// extent > most_growth * first extent: no optimum lies that far from where the user looked.
constexpr double most_growth_float64 = 1e30, most_growth_float32 = 1e18;
/// Without a check, values within max(same_value * |best|, same_share_of_progress * progress) are
/// the same minimum.
constexpr double same_value = 1e-9, same_share_of_progress = 1e-12;
/// width_in_resolutions <= least_usable_width: the samples are about to become one point.
constexpr double least_usable_width = 1e-3;

}  // namespace

Planner::Planner(const Parts& parts, Index popsize)
    : recipe_(parts.recipe),
      problem_(parts.recipe.problem),
      budget_(parts.budget),
      ledger_(parts.ledger),
      archive_(parts.archive),
      answer_(parts.answer),
      opening_(problem_, parts.space),
      check_(problem_, parts.space, answer_),
      restarts_(recipe_) {
  start_search(popsize, {problem_.x0});
  first_extent_ = search_->sampler().spread().extent;
  farthest_ = problem_.single_precision()
                  ? std::min(most_growth_float32 * first_extent_, Limits<float>::farthest)
                  : std::min(most_growth_float64 * first_extent_, Limits<double>::farthest);
}

void Planner::start_search(Index popsize, const Origin& origin) {
  search_ = std::make_unique<Search>(recipe_, archive_, budget_, popsize,
                                     ledger_.generation_number(), origin);
  ledger_.open_generation(search_->source(), popsize);
}

void Planner::allow_single_points() {
  if (budget_.evaluations() == 0 && !answer_.is_average() && !answer_.kept().exists())
    opening_.begin();
}

void Planner::forbid_single_points() {
  opening_.abandon();
  search_->drop_point();
  probes_singly_ = false;
}

void Planner::widen() {
  ledger_.widen();
  archive_.clear();
  // Points that are out tie the run to the search that drew them.
  const bool untouched =
      budget_.evaluations() == 0 && !ledger_.generation_is_out() && !ledger_.has_extra();
  const bool free = (opening_.wants_point() || untouched) && ledger_.generation_number() == 0;
  recipe_.choose(free ? Method() : recipe_.method);
  if (free) return start_search(recipe_.plan.popsize, {problem_.x0});
  search_->widen();
}

void Planner::fit_population(Index crowd) {
  const Index usual = recipe_.plan.popsize;
  recipe_.crowd = crowd;
  recipe_.choose(recipe_.method);
  // Restarts or noise may have had their reasons for a larger one.
  const Index size = std::max(recipe_.plan.popsize, popsize() > usual ? popsize() : 0);
  if (size == popsize()) return;
  search_->resize(size, ledger_.generation_number());
  ledger_.open_generation(source(), size);
}

bool Planner::plan_step() {
  if (opening_.wants_point() || ledger_.generation_is_out()) return false;
  probes_singly_ = check_.probing() && search_->can_step();
  if (check_.probing()) return false;
  const Index size = popsize();
  const Verdict verdict = search_->plan_point(outlook().incumbent, ledger_.generation_number());
  if (popsize() != size) ledger_.open_generation(source(), popsize());
  if (verdict != Verdict::none) review(verdict);
  return verdict != Verdict::none;
}

void Planner::point(Buffer out) const {
  if (probes_singly_) return check_.write_probe(out);
  if (wants_step()) return store(search_->point(), out);
  std::visit(
      [&]<class Out>(Out* at) {
        for (Index i = 0; i < problem_.size(); ++i)
          at[i] = static_cast<Out>(opening_.point(i, answer_.kept_point()));
      },
      out);
}

void Planner::finish_point(std::span<const double> evaluated) {
  if (wants_step()) {
    finish_step();
  } else {
    finish_opening_point(evaluated);
  }
  ledger_.close_extra();
}

void Planner::finish_step() {
  opening_.skip_line();
  if (answer_.extra_point_is_better()) {
    std::vector<double> x(problem_.size());
    point(x.data());
    answer_.keep_extra_point(std::move(x));
  }
  check_.record(ledger_.extra());
  const bool probed = std::exchange(probes_singly_, false);
  if (probed) return move_on(Verdict::none);
  const Verdict verdict = search_->finish_point(ledger_.extra(), outlook());
  move_on(unless_futile(verdict, ledger_.extra()));
}

Verdict Planner::unless_futile(Verdict verdict, const Outcomes& outcomes) const {
  const bool trails = verdict == Verdict::none && incumbent_ <= answer_.kept().value &&
                      outlook().incumbent < HUGE_VAL && answer_.confirmed(*search_);
  const bool futile =
      trails && restarts_.is_futile(outcomes, budget_.evaluations(), answer_.residuals());
  return futile ? Verdict::outdone : verdict;
}

void Planner::finish_opening_point(std::span<const double> evaluated) {
  const bool improved = answer_.extra_point_is_better();
  // A point can be huge, so it is only made if it will be kept.
  const bool archived = recipe_.plan.archive_rows != nullptr;
  std::vector<double> x(improved || archived ? problem_.size() : 0);
  if (!x.empty()) evaluated.empty() ? point(x.data()) : store(evaluated, x.data());
  double extent = 0;
  for (const double entry : x) extent += std::abs(entry);
  const Opening::Outcome outcome =
      opening_.record(ledger_.extra().values()[0], improved, extent > farthest_);
  if (improved) answer_.keep_extra_point(archived ? x : std::exchange(x, {}));
  switch (outcome) {
    case Opening::Outcome::none:
      break;
    case Opening::Outcome::restart_at_x0:
      start_search(popsize(), {problem_.x0});
      break;
    case Opening::Outcome::restart_at_best:
      start_search(popsize(), {answer_.kept_point()});
      break;
    case Opening::Outcome::diverged:
      verdict_ = Verdict::diverged;
      break;
  }
  search_->adopt(x, ledger_.extra());
}

Outlook Planner::outlook() const {
  return {.best_value = answer_.kept().value,
          .has_answer = answer_.kept().exists() || answer_.leader().quality.exists(),
          .first_search = restarts() == 0,
          .run_has_ended = verdict_ != Verdict::none,
          .incumbent = may_restart() && !check_.searching() ? incumbent_ : HUGE_VAL,
          .first_extent = first_extent_,
          .farthest = farthest_};
}

double Planner::finish_generation() {
  opening_.after_generation(answer_.learn_generation());
  const Outcomes& outcomes = ledger_.generation();
  Step step;
  if (check_.probing()) {
    const Ranking ranking = ranker_.rank(outcomes.values());
    if (ranking.finite > 0) step.median_value = median(ranking);
  } else if (!ledger_.foreign()) {
    step = search_->step(ledger_.generation_number(), outcomes, outlook());
    step.verdict = unless_futile(step.verdict, outcomes);
  }
  if (!ledger_.foreign()) check_.record(outcomes);
  move_on(step.verdict);
  if (verdict_ != Verdict::none) keep_usable();
  return step.median_value;
}

void Planner::move_on(Verdict verdict) {
  ledger_.next_generation(popsize());
  if (check_.probing()) return follow_check();
  if (verdict_ == Verdict::none && verdict != Verdict::none) review(verdict);
}

void Planner::review(Verdict verdict) {
  const Quality& best = answer_.kept();
  const bool at_rest =
      verdict == Verdict::converged || verdict == Verdict::flat || verdict == Verdict::stagnated;
  const bool stuck = verdict == Verdict::diverged || search_->judge().too_old();
  // A point that an earlier search left unconfirmed gets another chance only as the last word.
  const bool due = at_rest && best.exists() && best.feasible && !answer_.confirmed(*search_) &&
                   (best.value < incumbent_ || !may_restart());
  if (check_.searching() && !stuck) {
    std::vector<double> mean(problem_.size());
    search_->sampler().mean(std::span(mean));
    check_.search_ended(mean);
  } else if (due && !stuck && can_check()) {
    check_.begin(search_->judge().progress(), ledger_.generation_number());
  } else {
    check_.abandon();
    return end_unchecked(verdict);
  }
  opening_.abandon();
  ledger_.open_generation(check_.probes(), popsize());
}

void Planner::follow_check() {
  const Index generation = ledger_.generation_number();
  const Check::Next next = check_.advance(generation);
  if (next == Check::Next::probes) return;
  if (next == Check::Next::search && !(check_.searches_are_weak() && may_restart())) {
    ++checking_searches_;
    return start_search(
        popsize(),
        {.point = check_.start(generation), .width = check_.width(), .spread = check_.spreads()});
  }
  check_.abandon();
  ledger_.open_generation(search_->source(), popsize());
  verdict_ = next == Check::Next::flat ? Verdict::flat : Verdict::stagnated;
  if (next == Check::Next::confirmed) verdict_ = Verdict::converged;
}

void Planner::end_unchecked(Verdict verdict) {
  const Quality& best = answer_.kept();
  answer_.search_ended(*search_);
  // With a constant objective, any feasible point is the answer.
  if (verdict == Verdict::flat && search_->informed() && best.feasible && problem_.constrained() &&
      !search_->merit().objective_varied()) {
    verdict = Verdict::converged;
  }
  // Where no check is possible, a search vouches for a point that it has found itself.
  if (verdict == Verdict::converged && !can_check() && best.value < incumbent_ &&
      !answer_.confirmed(*search_)) {
    answer_.confirm(std::max(same_value * std::abs(best.value),
                             same_share_of_progress * std::max(search_->judge().progress(), 0.0)));
  }
  const bool elsewhere = best.feasible && !answer_.confirmed(*search_);
  verdict_ = verdict == Verdict::converged && elsewhere ? Verdict::stagnated : verdict;
}

/// Ask and tell go on after the end, so a search that has left its working range starts afresh.
void Planner::keep_usable() {
  const Spread& spread = search_->sampler().spread();
  const bool collapsed =
      !(spread.width_in_resolutions > least_usable_width) && recipe_.space.has_reals();
  if (recipe_.space.dimension() == 0 || (spread.extent <= farthest_ && !collapsed)) return;
  if (spread.extent > farthest_ || verdict_ == Verdict::diverged || !answer_.kept().exists())
    return start_search(popsize(), {problem_.x0});
  // A user's own distribution could only go back to its start, and the answer would be lost.
  if (problem_.distribution && std::isfinite(spread.extent)) return;
  std::vector<double> centre = answer_.kept_point();
  if (std::isfinite(spread.extent)) search_->sampler().mean(std::span(centre));
  start_search(popsize(), {.point = centre, .narrow = true});
}

bool Planner::may_restart() const {
  const std::optional<std::int64_t>& most = problem_.options.restarts;
  return most ? restarts() < *most : budget_.limited();
}

void Planner::restart_if_allowed() {
  if (verdict_ == Verdict::none || !may_restart() || answer_.reaches(problem_.goal())) return;
  // These would only happen again.
  const bool constant = verdict_ == Verdict::flat && !search_->informed() && restarts() == 0;
  if (constant || verdict_ == Verdict::diverged || verdict_ == Verdict::no_finite_value ||
      verdict_ == Verdict::singular || popsize() == 1) {
    return;
  }
  const auto [centre, scatter, width, size] =
      restarts_.next(search_->sampler(), budget_.evaluations(), answer_.kept_point());
  start_search(size, {.point = centre, .scatter = scatter, .width = width});
  verdict_ = Verdict::none;
  incumbent_ = answer_.kept().feasible ? answer_.kept().value : HUGE_VAL;
  answer_.search_restarted();
}

void Planner::start_at(const Origin& origin) {
  check_.abandon();
  start_search(popsize(), origin);
}

void Planner::resume_if_beaten() {
  if (verdict_ != Verdict::converged || answer_.is_average() || problem_.distribution ||
      !answer_.kept().feasible || answer_.confirmed(*search_) || ledger_.generation_is_out())
    return;
  verdict_ = Verdict::none;
  start_at({.point = answer_.kept_point(), .width = small_search_width});
}

void Planner::doubt_answer() {
  answer_.withdraw_confirmation();
  resume_if_beaten();
}

void Planner::retry_if_all_failed() {
  if (verdict_ != Verdict::no_finite_value || budget_.left_for_search() <= 0) return;
  start_afresh(popsize());
  verdict_ = Verdict::none;
  answer_.search_restarted();
  if (!answer_.is_average()) opening_.begin();
}

void Planner::visit(StateVisitor& visitor) {
  visit_part(visitor, "search", *search_);
  const StateVisitor::Scope scope(visitor, "planner");
  visit_part(visitor, "opening", opening_);
  expect_consistent(!(opening_.wants_point() && answer_.is_average()) &&
                        (answer_.kept().exists() || !opening_.needs_best()),
                    "planner/opening/stage");
  visit_part(visitor, "check", check_);
  visitor("probes_singly", probes_singly_);
  const bool checking = check_.probing() || check_.searching();
  expect_consistent((check_.probing() || !probes_singly_) &&
                        (!checking || (Check::suits(problem_) && answer_.kept().exists() &&
                                       !opening_.wants_point())),
                    "planner/check/stage");
  if (visitor.loading() && check_.probing()) ledger_.open_generation(check_.probes(), popsize());
  restarts_.visit(visitor);
  visit_enum(visitor, "verdict", verdict_, Verdict::singular);
  visitor.counter("checking_searches", checking_searches_);
  visitor("incumbent", incumbent_);
}

}  // namespace natevo::detail
