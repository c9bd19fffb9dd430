#include "search/search.hpp"

#include <algorithm>
#include <array>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// extent > runaway_growth * first extent: a method that breaks or stalls out there has run out of
/// precision on its way to infinity.
constexpr double runaway_growth = 1e10;
/// The cut for a method whose spread does not adapt.
constexpr double annealing_factor = 0.25;
/// The population that suits a model is too small to see the trend across many minima.
constexpr Index growth_among_hills = 3;

double value_at(const Ranking& ranking, Index rank) { return ranking.values[ranking.order[rank]]; }

bool values_differ(const Ranking& ranking) {
  return value_at(ranking, 0) < value_at(ranking, ranking.size - 1);
}

}  // namespace

Search::Search(const Recipe& recipe, Archive& archive, const Budget& budget, Index popsize,
               Index generation, const Origin& origin)
    : recipe_(recipe),
      window_(recipe, archive),
      sampler_(recipe, window_.view(), popsize, generation, origin),
      merit_(recipe.problem, popsize),
      judge_(conditions()) {
  if (recipe.problem.options.noisy) noise_.emplace(recipe, budget);
  window_.show(merit_);
}

void Search::widen() {
  merit_ = Lagrangian(recipe_.problem, sampler_.popsize());
  judge_ = Judge(conditions());
  window_.clear();
  window_.show(merit_);
}

void Search::adopt(std::span<const double> point, const Outcomes& outcomes) {
  if (!window_.wanted() || !std::isfinite(outcomes.values()[0])) return;
  judge_.note(outcomes.values()[0]);
  recipe_.space.encode(point, window_.add(outcomes, std::array<Index, 1>{0}, sampler_.popsize()));
  window_.show(merit_);
}

bool Search::can_step() const {
  const Space& space = recipe_.space;
  return window_.wanted() && space.integers().empty() && space.choices().empty() && !noise_;
}

Verdict Search::plan_point(double incumbent, Index generation) {
  if (wants_point() || wants_generation_ || !can_step()) return Verdict::none;
  position_.resize(recipe_.space.dimension());
  const Proposal proposal = sampler_.propose(incumbent, position_.data());
  if (proposal == Proposal::point) return Verdict::none;
  drop_point();
  const bool larger = proposal == Proposal::larger_generation;
  const Index popsize = growth_among_hills * sampler_.popsize();
  if (larger && recipe_.fits(popsize)) resize(popsize, generation);
  // A search that ended without an evaluation would be followed by others like it, for ever.
  wants_generation_ = larger || proposal == Proposal::generation || window_.view().fresh == 0;
  if (wants_generation_) return Verdict::none;
  return proposal == Proposal::converged ? Verdict::converged : Verdict::outdone;
}

Verdict Search::finish_point(const Outcomes& outcomes, const Outlook& outlook) {
  const bool failed = !std::isfinite(outcomes.values()[0]);
  if (!failed) {
    std::ranges::copy(position_,
                      window_.add(outcomes, std::array<Index, 1>{0}, sampler_.popsize()));
    window_.show(merit_);
    judge_.note(outcomes.values()[0]);
  }
  drop_point();
  sampler_.observe(failed);
  return verdict_on_extent(outlook);
}

Verdict Search::verdict_on_extent(const Outlook& outlook) const {
  const double extent = sampler_.spread().extent;
  if (!std::isfinite(extent)) return Verdict::broken;
  return extent > outlook.farthest ? Verdict::diverged : Verdict::none;
}

Conditions Search::conditions() const {
  const Space& space = recipe_.space;
  Index variables = std::max<Index>(space.dimension() + std::ssize(space.choices()), 1);
  // Among discrete values the rules wait until every neighbour has had a few tries.
  if (!space.has_reals()) variables = std::max(variables, sampler_.generations_per_try());
  return {.variables = variables,
          .popsize = sampler_.popsize(),
          .patience = recipe_.plan.patience,
          .has_reals = space.has_reals(),
          .has_remedy = recipe_.plan.anneal || recipe_.problem.options.noisy,
          .constrained = recipe_.problem.constrained(),
          .enough_width = recipe_.problem.tol() > 0 ? Space::resolutions_in_tol : 1};
}

Step Search::step(Index generation, const Outcomes& outcomes, const Outlook& outlook) {
  wants_generation_ = false;
  Step step;
  Ranking ranking = ranker_.rank(outcomes.values());
  if (ranking.finite > 0) step.median_value = median(ranking);
  if (recipe_.problem.constrained()) {
    const bool steered = ranking.finite == 0 && steer(generation, outcomes);
    ranking = ranker_.rank(merit_.adapt(outcomes));
    // Also where no update follows: a save computes them anew, and must change nothing.
    window_.show(merit_);
    if (steered) return step;
  }

  const double extent = sampler_.spread().extent;
  if (ranking.size == 1) {
    step.verdict = ranking.finite == 1 ? Verdict::converged : Verdict::no_finite_value;
  } else if (!values_differ(ranking) && (!scan_.informed() || ranking.finite == 0)) {
    step.verdict = scan(ranking, outlook);
  } else {
    scan_.note_informed();
    const bool singular = values_differ(ranking) && !update(generation, outcomes, ranking);
    step.verdict = singular ? Verdict::singular : verdict_on_extent(outlook);
    if (step.verdict == Verdict::none) step.verdict = rule(generation, ranking, outlook);
    const bool lost = step.verdict == Verdict::broken || step.verdict == Verdict::stagnated;
    if (lost && extent > runaway_growth * outlook.first_extent) step.verdict = Verdict::diverged;
  }
  // The first outcomes may have shown constraints, which call for a larger population.
  if (sampler_.popsize() < recipe_.plan.popsize && recipe_.problem.constrained())
    resize(recipe_.plan.popsize, generation);
  return step;
}

bool Search::update(Index generation, const Outcomes& outcomes, const Ranking& ranking) {
  if (!window_.wanted()) return sampler_.update(generation, ranking);
  rows_.clear();
  for (Index row = sampler_.repeated_rows(); row < ranking.size; ++row) {
    if (ranking.values[row] < HUGE_VAL) rows_.push_back(row);
  }
  const auto rows =
      std::span(rows_).last(std::min(std::ssize(rows_), window_.rows_wanted(ranking.size)));
  // The rows are drawn before the archive changes, since a repeated point comes from it.
  sampler_.prepare(generation);
  sampler_.positions(generation, rows, window_.add(outcomes, rows, ranking.size));
  window_.show(merit_, std::ssize(rows));
  const bool solved = sampler_.update(generation, ranking);
  window_.settle();
  return solved;
}

bool Search::steer(Index generation, const Outcomes& outcomes) {
  // One such generation can come by chance, and an objective that fails everywhere must end.
  const bool by_chance = scan_.informed() && scan_.idle();
  if (by_chance || steered_ >= 100 + 20 * conditions().variables) return false;
  const Ranking ranking = ranker_.rank(merit_.violations(outcomes));
  if (value_at(ranking, 0) == 0 || !values_differ(ranking)) return false;
  ++steered_;
  return update(generation, outcomes, ranking);
}

Verdict Search::scan(const Ranking& ranking, const Outlook& outlook) {
  if (!scan_.note_blind() || outlook.run_has_ended) return Verdict::none;
  const bool x0_was_better = !scan_.informed() && outlook.first_search &&
                             !recipe_.problem.constrained() &&
                             outlook.best_value < ranking.values[0];
  sampler_.stretch(scan_.factor(x0_was_better));
  if (!scan_.exhausted()) return Verdict::none;
  if (ranking.finite > 0) return Verdict::flat;
  return outlook.has_answer ? Verdict::stagnated : Verdict::no_finite_value;
}

double Search::typical(const Ranking& ranking) const {
  const Space& space = recipe_.space;
  const double best = value_at(ranking, 0);
  // Margins keep sending some samples to other integers and choices, at times more than half.
  const bool discrete = !space.integers().empty() || !space.choices().empty();
  double middle = discrete ? value_at(ranking, (ranking.finite + 1) / 4) : median(ranking);
  if (!space.has_reals()) middle = best;
  // Wins and losses are not level just because most are wins.
  return noise_ && middle == best ? value_at(ranking, ranking.finite - 1) : middle;
}

Verdict Search::rule(Index generation, const Ranking& ranking, const Outlook& outlook) {
  // Under noise a lucky incumbent would end searches that are as good.
  const Observation seen{value_at(ranking, 0), typical(ranking), sampler_.spread(),
                         noise_ ? HUGE_VAL : outlook.incumbent, recipe_.problem.goal()};
  const Verdict verdict = judge_.observe(seen);
  if (noise_) return adapt_to_noise(generation, ranking, verdict);

  const bool has_reals = recipe_.space.has_reals();
  if (has_reals && merit_.settled() && !Judge::goal_is_near(seen)) return Verdict::converged;
  // On a boundary the merits level off long before the samples come within the tolerance.
  const bool too_wide = verdict == Verdict::converged && merit_.has_multipliers() &&
                        seen.spread.width_in_resolutions > 1 && has_reals;
  if ((verdict == Verdict::stagnated || too_wide) && recipe_.plan.anneal && judge_.forgive()) {
    sampler_.stretch(annealing_factor);
    return Verdict::none;
  }
  return verdict;
}

Verdict Search::adapt_to_noise(Index generation, const Ranking& ranking, Verdict verdict) {
  const bool goes_on =
      verdict == Verdict::none || (verdict == Verdict::stagnated && judge_.forgive());
  if (!goes_on) return verdict;
  const NoiseControl::Advice advice =
      noise_->observe(ranking, conditions().variables, sampler_.spread().average);
  if (advice.popsize != sampler_.popsize()) resize(advice.popsize, generation);
  if (advice.stretch) sampler_.stretch(*advice.stretch);
  return advice.verdict;
}

void Search::resize(Index popsize, Index generation) {
  sampler_.resize(popsize, generation);
  merit_.resize(popsize);
  judge_ = Judge(conditions());
}

void Search::visit(StateVisitor& visitor) {
  visit_part(visitor, "merit", merit_);
  window_.visit(visitor);
  // Saving moves the archive's rows too.
  window_.show(merit_);
  sampler_.visit(visitor);
  visit_part(visitor, "judge", judge_);
  visit_part(visitor, "scan", scan_);
  if (noise_) visit_part(visitor, "noise", *noise_);
  visitor.counter("steered", steered_);
  visit_sized(visitor, "position", position_);
  expect_consistent(
      !wants_point() || (window_.wanted() && std::ssize(position_) == recipe_.space.dimension()),
      "position");
  visitor("wants_generation", wants_generation_);
}

}  // namespace natevo::detail
