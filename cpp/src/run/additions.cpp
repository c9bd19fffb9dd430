#include "run/additions.hpp"

#include <algorithm>
#include <utility>

#include "run/run.hpp"

namespace natevo::detail {

void Additions::add(MatrixView points, std::span<const Outcome> outcomes, MatrixView constraints) {
  Outputs outputs = run_.problem_.outputs;
  for (const Outcome& outcome : outcomes) outputs.admit(outcome);
  for (const Outcome& outcome : outcomes) run_.admit(outcome);
  for (std::size_t row = 0; row < points.rows; ++row) {
    if (!run_.space_.holds(points[row])) continue;
    Ticket ticket{.id = std::ssize(waiting_), .x = {points[row].begin(), points[row].end()}};
    ticket.take_outcome(run_.problem_, outcomes[row], constraints[row]);
    // A front learns from the offer itself.
    if (run_.offer(ticket).quality(0).exists() && !run_.problem_.has_front())
      waiting_.push_back(std::move(ticket));
  }
  run_.planner_.resume_if_beaten();
}

bool Additions::is_remote(const Ticket& ticket) const {
  const Sampler& sampler = run_.sampler();
  std::vector<double> mean(ticket.x.size());
  sampler.mean(std::span(mean));
  const std::vector<double> deviations = sampler.deviations();
  double sum = 0;
  for (Index j = 0; j < run_.space_.dimension(); ++j) {
    const Index i = run_.space_.variable(j);
    sum += std::pow((ticket.x[i] - mean[i]) / deviations[i], 2);
  }
  return sum > 16 * static_cast<double>(run_.space_.dimension());
}

std::vector<double> Additions::spread_of(std::span<const Ticket> ranked) const {
  const Space& space = run_.space_;
  const Index d = space.dimension();
  const Index count = std::max<Index>(std::min(d + 1, Index{20}), 4);
  if (std::ssize(ranked) < 2 * count) return {};
  std::vector<double> spread(d);
  for (Index j = 0; j < d; ++j) {
    const auto at = [&](const Ticket& ticket) {
      return space.folded(j, ticket.x[space.variable(j)]);
    };
    for (const Ticket& ticket : ranked.subspan(1, count))
      spread[j] = std::hypot(spread[j], at(ticket) - at(ranked[0]));
    spread[j] /= std::sqrt(2.0 * static_cast<double>(count));
    // The points may never have varied it.
    if (!(spread[j] > 0)) spread[j] = space.sigma(j);
  }
  return spread;
}

void Additions::teach() {
  Planner& planner = run_.planner_;
  const bool step_is_out = run_.ledger_.has_extra() && !planner.is_opening();
  if (run_.ledger_.generation_is_out() || step_is_out || planner.is_probing()) return;
  std::vector<Ticket> ranked = std::exchange(waiting_, {});
  Outcomes outcome(run_.problem_);
  outcome.reset(1);
  const auto quality = [&](const Ticket& ticket) {
    outcome.record(0, ticket.reading());
    return outcome.quality(0);
  };
  std::ranges::sort(ranked, [&](const Ticket& one, const Ticket& other) {
    const Quality a = quality(one);
    const Quality b = quality(other);
    return a.beats(b) || (!b.beats(a) && one.id < other.id);
  });

  const bool first = run_.budget_.evaluations() == 0 && !run_.trials_.have_begun();
  const bool leads = !run_.answer_->is_average() && !run_.answer_->kept().beats(quality(ranked[0]));
  const bool starts = !run_.problem_.distribution && planner.verdict() == Verdict::none &&
                      (first || (leads && is_remote(ranked[0])));
  if (starts) {
    run_.drop_single_points();
    const std::vector<double> spread = spread_of(ranked);
    planner.start_at({.point = ranked[0].x, .spread = spread});
  }
  // The archive keeps its latest rows, so the best go last.
  std::ranges::reverse(ranked);
  for (const Ticket& ticket : ranked) {
    outcome.record(0, ticket.reading());
    planner.search().adopt(ticket.x, outcome);
  }
  planner.search().sampler().take_in(starts);
}

void Additions::visit(StateVisitor& visitor) {
  visit_tickets(visitor, "additions", waiting_, run_.problem_, run_.space_.dimension());
}

}  // namespace natevo::detail
