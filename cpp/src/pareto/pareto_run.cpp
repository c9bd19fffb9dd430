#include "pareto/pareto_run.hpp"

#include <algorithm>
#include <utility>

#include "run/saving.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {

std::unique_ptr<Run> make_run(Problem problem, const Method& chosen, Index popsize) {
  if (!problem.has_front()) return make_plain_run(std::move(problem), chosen, popsize);
  return std::make_unique<ParetoRun>(std::move(problem), chosen, popsize);
}

ParetoRun::ParetoRun(Problem problem, const Method& chosen, Index popsize)
    : Run(std::move(problem), chosen), explorer_(problem_, space_) {
  ledger_.open_generation(*this, popsize > 0 ? popsize : wanted_popsize());
}

Index ParetoRun::wanted_popsize() const {
  if (problem_.options.popsize) return *problem_.options.popsize;
  if (stepwise_) return 1;
  return crowd_.value_or(1) > 1 ? *crowd_ : default_popsize(problem_.size());
}

void ParetoRun::points(Index /*generation*/, Index first, Index count, Buffer out) {
  const Index n = problem_.size();
  while (std::ssize(rows_) < popsize() * n) {
    const std::vector<double> x = explorer_.propose();
    rows_.insert(rows_.end(), x.begin(), x.end());
  }
  store(std::span(rows_).subspan(first * n, count * n), out);
}

const Outcomes* ParetoRun::next_work() {
  if (rows_.empty() && popsize() != wanted_popsize())
    ledger_.open_generation(*this, wanted_popsize());
  const Outcomes& generation = ledger_.generation();
  return generation.complete() || status() == Status::running ? &generation : nullptr;
}

Ticket ParetoRun::row(Index number) const {
  const Outcomes& outcomes = ledger_.generation();
  const auto copy = [](std::span<const double> numbers) {
    return std::vector(numbers.begin(), numbers.end());
  };
  return {.x = copy(std::span(rows_).subspan(number * problem_.size(), problem_.size())),
          .value = outcomes.values()[number],
          .constraints = copy(outcomes.constraints()[number]),
          .residuals = copy(outcomes.residuals()[number])};
}

void ParetoRun::step() {
  // In the order of the rows, so that the run does not depend on that of the workers.
  for (Index number = 0; number * problem_.size() < std::ssize(rows_); ++number) {
    const Ticket ticket = row(number);
    if (ledger_.generation().has(number)) {
      offer(ticket);
    } else {
      explorer_.redirect(ticket.x, {});
    }
  }
  rows_.clear();
  ledger_.next_generation(wanted_popsize());
}

void ParetoRun::recall_generation() {
  if (ledger_.generation().recorded() > 0) return step();
  Run::recall_generation();
}

const Outcomes& ParetoRun::offer(const Ticket& ticket) {
  const Outcomes& outcome = Run::offer(ticket);
  explorer_.learn(ticket, outcome.quality(0));
  return outcome;
}

bool ParetoRun::propose(Ticket& ticket) {
  ticket.x = explorer_.propose();
  ticket.seed = objective_seed(problem_, ticket.id);
  return true;
}

Verdict ParetoRun::verdict() const {
  if (explorer_.diverged()) return Verdict::diverged;
  if (!explorer_.exhausted()) return Verdict::none;
  return answer().leader().quality.exists() ? Verdict::converged : Verdict::no_finite_value;
}

Summary ParetoRun::summary() const {
  Summary found = Run::summary();
  const Quality best = answer().leader().quality;
  found.fun = std::nan("");
  const bool spent = found.status == Status::max_evals || found.status == Status::max_time;
  found.success = best.exists() && best.feasible && (spent || found.status == Status::converged);
  if (found.status == Status::diverged) {
    found.message =
        "An objective seems unbounded, so the front has no end. Check its sign, or add bounds.";
  } else if (found.status == Status::converged) {
    found.message = "Every possible point has been evaluated.";
    if (!best.feasible) found.message += " None is feasible.";
  } else if (found.success) {
    found.message =
        text(to_string(found.status), " is used up. A larger budget refines the front.");
  }
  return found;
}

std::pair<Matrix, Matrix> ParetoRun::front() const {
  std::vector<std::pair<PerObjective, const Ticket*>> found;
  for (const Members::Member* member : explorer_.members().all())
    found.emplace_back(member->f, &member->point);
  const Outcomes& generation = ledger_.generation();
  std::deque<Ticket> unfinished;
  for (Index number = 0; number < generation.size(); ++number) {
    if (!std::isfinite(generation.values()[number]) || !generation.quality(number).feasible)
      continue;
    const PerObjective f = values_of(problem_.outputs, unfinished.emplace_back(row(number)));
    if (std::ranges::any_of(found, [&](const auto& each) { return covers(each.first, f); }))
      continue;
    std::erase_if(found, [&](const auto& each) { return covers(f, each.first); });
    found.emplace_back(f, &unfinished.back());
  }
  std::ranges::sort(found, {}, [](const auto& each) { return each.first; });
  // Objectives with a common minimum still conflict in their last digits.
  const auto is_first = [&](const auto& each) {
    return is_same_point(space_, *found[0].second, *each.second);
  };
  if (found.size() > 1 && std::ranges::all_of(found, is_first)) found = {found[found.size() / 2]};

  Matrix x(found.size(), problem_.size());
  Matrix fun(found.size(), problem_.outputs.objective_count());
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::ranges::copy(found[i].second->x, x[i].begin());
    std::ranges::copy(found[i].second->residuals, fun[i].begin());
  }
  return {std::move(x), std::move(fun)};
}

void ParetoRun::visit(StateVisitor& visitor) {
  {
    const StateVisitor::Scope scope(visitor, "pareto");
    explorer_.visit(visitor);
    visit_sized(visitor, "rows", rows_);
    expect_consistent(rows_.empty() || std::ssize(rows_) == popsize() * problem_.size(),
                      "pareto/rows");
  }
  Run::visit(visitor);
  expect_consistent(!planner().is_probing() && !ledger_.has_extra() &&
                        (!rows_.empty() || ledger_.generation().recorded() == 0),
                    "pareto/rows");
}

}  // namespace natevo::detail
