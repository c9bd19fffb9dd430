#include "pareto/aimed_search.hpp"

#include <algorithm>
#include <numeric>

#include "run/saving.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

constexpr double gain_fading = 0.5;
/// A search that gains less than this share of its lag behind the front will not catch up.
constexpr double catching_up = 0.02;
/// What is left to gain, over how far values lie from the best.
constexpr double unrest_factor = 3;

}  // namespace

double Aim::sum(const PerObjective& f) const {
  return std::inner_product(f.begin(), f.end(), weights.begin(), 0.0);
}

const Members::Member& Aim::best_of(const Members& members) const {
  const auto cost = [&](const PerObjective& f) { return covers(f, limits) ? sum(f) : HUGE_VAL; };
  return members.at(members.tree().least(cost).id);
}

void AimedSearch::begin(Problem inner, const Aim& aim, std::span<const Ticket* const> known) {
  aim_ = aim;
  run_ = std::make_unique<Run>(std::move(inner));
  Matrix points(known.size(), outer_->size());
  Matrix constraints(known.size(), outer_->options.constraints.size());
  std::vector<Outcome> outcomes;
  for (std::size_t row = 0; row < known.size(); ++row) {
    std::ranges::copy(known[row]->x, points[row].begin());
    std::ranges::copy(declared_constraints(*known[row]), constraints[row].begin());
    outcomes.push_back(outcome_of(*known[row]));
  }
  run_->additions().add(points, outcomes, constraints);
  before_ = best();
}

std::vector<double> AimedSearch::declared_constraints(const Ticket& point) const {
  std::vector<double> values = point.constraints;
  values.resize(outer_->options.constraints.size(), std::nan(""));
  return values;
}

Outcome AimedSearch::outcome_of(const Ticket& point) const {
  const Outputs& outputs = outer_->outputs;
  Outcome outcome{std::nan("")};
  // It failed before the number of constraints was known.
  if (std::ssize(point.constraints) != outputs.constraint_count()) return outcome;
  const auto own = std::span(point.constraints).subspan(outer_->options.constraints.size());
  outcome.inequalities.assign(own.begin(), own.begin() + outputs.inequality_count());
  outcome.equalities.assign(own.begin() + outputs.inequality_count(), own.end());
  PerObjective f = values_of(outputs, point);
  if (!std::isfinite(point.value)) f.fill(std::nan(""));
  outcome.value = aim_.sum(f);
  for (Index i = 0; i < most_objectives; ++i) {
    if (aim_.limits[i] < HUGE_VAL)
      outcome.inequalities.push_back((aim_.limits[i] - f[i]) * aim_.weights[i]);
  }
  return outcome;
}

const Ticket* AimedSearch::suggest() {
  const Ticket* ticket = run_->trials().suggest();
  // Nothing here is reported as a minimum, so nothing needs to be confirmed.
  const bool ended = run_->status() != Status::running || run_->planner().is_probing();
  return ended ? nullptr : ticket;
}

void AimedSearch::observe(Index id, const Ticket& point) {
  const Outcome outcome = outcome_of(point);
  const Quality leader = best();
  const double fall = leader.feasible ? leader.value - outcome.value.value_or(0) : HUGE_VAL;
  distances_ = {std::isnan(fall) ? HUGE_VAL : std::abs(fall), distances_[0]};
  // Along a boundary, it takes more than a turn to bring a lower point back to feasible.
  if (turns_ == 0 && leader.feasible && fall > 0) gain_ = std::max(gain_, fall / unit_);
  run_->trials().observe(id, outcome, declared_constraints(point), point.x);
  ++turn_;
}

void AimedSearch::begin_turn(const PerObjective& weights) {
  unit_ = 1e-300;
  for (Index i = 0; i < most_objectives; ++i)
    unit_ += weights[i] > 0 ? aim_.weights[i] / weights[i] : 0;
}

void AimedSearch::end_turn(double record) {
  const Quality now = best();
  double gain = 1;
  if (before_.exists() && before_.feasible) {
    gain = (before_.value - now.value) / unit_;
  } else if (before_.exists() && !now.feasible) {
    gain = 1 - now.violation / before_.violation;
  }
  gain_ = std::min(aim_.stake, std::max(gain_fading * gain_, gain));
  if (now.feasible && gain_ < catching_up * (now.value - record) / unit_) gain_ = 0;
  before_ = now;
  turn_ = 0;
  ++turns_;
}

double AimedSearch::unrest() const {
  // Other methods may take many tiny steps in a row, to measure slopes.
  if (!std::holds_alternative<ArchiveNES>(run_->method().settings)) return HUGE_VAL;
  return unrest_factor * std::ranges::max(distances_) / unit_;
}

double AimedSearch::promise() const {
  // A search that creeps on for ever must leave room for others.
  return std::min(gain_, unrest()) / static_cast<double>(1 + turns_);
}

void AimedSearch::visit(StateVisitor& visitor) {
  std::string bytes = visitor.loading() ? "" : serialize(*run_);
  visit_sized(visitor, "run", bytes);
  if (visitor.loading()) {
    run_ = deserialize(bytes, nullptr, make_plain_run);
    const Problem& inner = run_->problem();
    expect_consistent(inner.size() == outer_->size() &&
                          inner.options.constraints.size() == outer_->options.constraints.size(),
                      "pareto/searches");
  }
  visit_enum(visitor, "kind", aim_.kind, Aim::Kind::afresh);
  visit_fixed(visitor, "weights", aim_.weights);
  visit_fixed(visitor, "limits", aim_.limits);
  const Index limits = std::ranges::count_if(aim_.limits, [](double at) { return at < HUGE_VAL; });
  const Outputs& seen = run_->problem().outputs;
  expect_consistent(
      !best().exists() || (seen.inequality_count() == outer_->outputs.inequality_count() + limits &&
                           seen.equality_count() == outer_->outputs.equality_count()),
      "pareto/searches");
  visitor("stake", aim_.stake);
  visitor("unit", unit_);
  visit_part(visitor, "before", before_);
  visitor.counter("turn", turn_);
  visitor.counter("turns", turns_);
  visitor("gain", gain_);
  visit_advisory(visitor, "distances", distances_);
}

}  // namespace natevo::detail
