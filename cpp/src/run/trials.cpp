#include "run/trials.hpp"

#include <algorithm>

#include "run/run.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// Among few discrete values, every point may be out.
constexpr Index most_redraws = 8;

}  // namespace

Trials::Trials(Run& run) : run_(run), harvest_(run.recipe_, run.ledger_, run.planner_) {}

void Trials::serve(Index workers) {
  workers_ = workers;
  run_.recall_generation();
  // A checkpoint may have been saved between the last outcome and its use.
  if (has_work() && run_.ledger_.work().complete()) finish_work();
}

const Outcomes* Trials::next_work() {
  run_.expect_workers(breadth(), harvest_.crowd(breadth()));
  return run_.next_work();
}

bool Trials::wanted() {
  run_.budget_.check_time();
  return next_work() != nullptr;
}

bool Trials::has_work() const {
  // Minimize may have left a generation half done.
  return run_.ledger_.has_extra() || run_.ledger_.generation().recorded() > 0 ||
         run_.planner_.is_probing();
}

bool Trials::is_held_up() const {
  return run_.ledger_.generation().recorded() > 0 || run_.planner_.is_probing() ||
         (run_.ledger_.has_extra() && !run_.planner_.is_opening() && !run_.planner_.wants_step());
}

std::optional<Index> Trials::free_row() const {
  if (!has_work()) return std::nullopt;
  const Outcomes& work = run_.ledger_.work();
  std::vector<bool> out(work.size());
  for (const Ticket& ticket : pending_) {
    if (ticket.kind == Ticket::Kind::work && ticket.row < work.size() &&
        (workers_ || !breadth_.is_lost(ticket, next_id_)))
      out[ticket.row] = true;
  }
  for (Index row = 0; row < work.size(); ++row) {
    if (!work.has(row) && !out[row]) return row;
  }
  return std::nullopt;
}

void Trials::draw(Ticket& ticket) {
  const bool may_repeat =
      run_.problem_.options.noisy || !harvest_.pooled() || run_.problem_.variables.empty();
  const auto is_twin = [&](const Ticket& other) { return other.x == ticket.x; };
  for (Index redraws = 0;; ++redraws) {
    harvest_.draw(ticket, is_held_up());
    if (may_repeat || redraws == most_redraws || std::ranges::none_of(pending_, is_twin)) return;
  }
}

const Ticket* Trials::suggest() {
  const Ledger& ledger = run_.ledger_;
  if (!workers_ && !have_begun()) run_.planner_.allow_single_points();
  run_.driven_ = true;
  run_.recall_generation();
  const bool going_on = next_work() != nullptr;
  if (workers_ && (!going_on || run_.allowance() <= std::ssize(pending_))) return nullptr;
  if (!going_on && ledger.has_extra()) run_.drop_single_points();

  Ticket ticket{.id = next_id_};
  if (const std::optional<Index> row = free_row()) {
    ticket.kind = Ticket::Kind::work;
    ticket.row = *row;
    ticket.seed = ledger.seed(*row);
    ticket.x.resize(run_.problem_.size());
    run_.work_points(*row, 1, ticket.x.data());
  } else if (workers_ && is_held_up()) {
    return nullptr;
  } else if (!run_.propose(ticket)) {
    draw(ticket);
  }
  ++next_id_;
  if (!workers_) breadth_.note_suggestion();
  return &pending_.emplace_back(std::move(ticket));
}

const Ticket& Trials::find(Index id) const {
  const auto found = std::ranges::lower_bound(pending_, id, {}, &Ticket::id);
  if (found != pending_.end() && found->id == id) return *found;
  reject("trial ", id,
         id >= 0 && id < next_id_ ? " is not pending: it has been observed or cancelled"
                                  : " is unknown: this optimiser has not suggested it");
}

Ticket Trials::take(Index id) {
  const auto found = pending_.begin() + (&find(id) - pending_.data());
  Ticket ticket = std::move(*found);
  pending_.erase(found);
  return ticket;
}

bool Trials::still_wanted(const Ticket& ticket) const {
  const Outcomes& work = run_.ledger_.work();
  if (ticket.kind != Ticket::Kind::work || !has_work() || ticket.row >= work.size() ||
      work.has(ticket.row))
    return false;
  // Whoever has asked for the work since will tell it.
  if (run_.ledger_.asked() &&
      (run_.planner_.is_probing() || run_.ledger_.generation().recorded() == 0))
    return false;
  // The opening aims at the best point, which may have changed since.
  if (run_.planner_.is_opening()) return true;
  std::vector<double> wanted(ticket.x.size());
  run_.work_points(ticket.row, 1, wanted.data());
  return wanted == ticket.x;
}

bool Trials::observe(Index id, const Outcome& outcome, std::span<const double> constraints,
                     std::span<const double> x, const Circumstances& circumstances) {
  const bool moved = !std::ranges::equal(x, find(id).x) && !x.empty();
  run_.admit(outcome);
  breadth_.note_result(pending_, next_id_);
  Ticket ticket = take(id);
  bool is_row = still_wanted(ticket);
  if (moved) {
    run_.redirect(ticket.x, x);
    ticket.x.assign(x.begin(), x.end());
    run_.planner_.search().sampler().locate(x, ticket.position);
    if (is_row && run_.planner_.wants_step()) {
      // Single steps need their very points, so a caller who moves them gets generations.
      run_.drop_single_points();
      breadth_.note_load(2);
      is_row = false;
    }
  }
  ticket.take_outcome(run_.problem_, outcome, constraints);

  const auto log = [&](const Quality& quality) {
    if (!run_.log_.is_on()) return;
    const bool drawn = ticket.kind == Ticket::Kind::sample || ticket.kind == Ticket::Kind::chosen;
    run_.log_.add(ticket.x, ticket.reading(), quality,
                  drawn ? ticket.generation : run_.ledger_.generation_number(),
                  static_cast<std::uint32_t>(ticket.seed), circumstances);
  };
  bool stepped = false;
  if (is_row) {
    // Whoever wanted the row must not take this outcome for that of its own point.
    if (moved && !run_.planner_.is_opening()) run_.offer(ticket);
    run_.ledger_.record(ticket.row, ticket.reading());
    log(run_.ledger_.work().quality(ticket.row));
    if (run_.ledger_.work().complete()) stepped = finish_work(ticket.x);
  } else {
    const Quality quality = run_.offer(ticket).quality(0);
    run_.budget_.spend(!quality.exists());
    log(quality);
    if (ticket.kind != Ticket::Kind::work && !is_held_up()) harvest_.gather(std::move(ticket));
  }
  run_.planner_.resume_if_beaten();
  stepped = step() || stepped;
  run_.budget_.check_time();
  return stepped;
}

void Trials::cancel(Index id) {
  const Ticket ticket = take(id);
  run_.redirect(ticket.x, {});
  if (still_wanted(ticket)) do_without(ticket.row);
  step();
}

void Trials::do_without(Index row) {
  if (!is_held_up()) {
    // It would only be suggested again.
    if (run_.planner_.wants_step()) breadth_.note_load(2);
    return run_.drop_single_points();
  }
  // The first time may be chance. The second shows a point that the caller will not evaluate.
  if (std::ranges::find(cancelled_, row) == cancelled_.end()) return cancelled_.push_back(row);
  run_.ledger_.give_up(row);
  if (run_.ledger_.work().complete()) finish_work();
}

bool Trials::finish_work(std::span<const double> point) {
  for (Ticket& ticket : pending_) {
    if (ticket.kind == Ticket::Kind::work) ticket.kind = Ticket::Kind::spare;
  }
  cancelled_.clear();
  if (is_held_up()) harvest_.clear();
  return run_.finish_work(point);
}

bool Trials::step() {
  // A front has learnt from the outcome already.
  if (run_.problem_.has_front()) return true;
  Ledger& ledger = run_.ledger_;
  const auto may_step = [&] {
    return !ledger.generation_is_out() && !is_held_up() &&
           !(workers_ && run_.planner_.verdict() != Verdict::none);
  };
  bool stepped = false;
  while (may_step()) {
    run_.expect_workers(breadth(), harvest_.crowd(breadth()));
    run_.fit_population();
    if (!harvest_.fill(breadth(), pending_)) break;
    // A whole generation has overtaken it.
    if (run_.planner_.wants_step()) run_.drop_single_points();
    try {
      run_.finish_generation();
    } catch (...) {
      ledger.reopen();
      throw;
    }
    harvest_.consume();
    stepped = true;
  }
  return stepped;
}

void Trials::forget() {
  workers_.reset();
  for (const Ticket& ticket : pending_) run_.redirect(ticket.x, {});
  pending_.clear();
  harvest_.clear();
}

void Trials::visit(StateVisitor& visitor) {
  visitor.counter("next_id", next_id_);
  if (next_id_ == 0) return;
  visit_tickets(visitor, "pending", pending_, run_.problem_, run_.space_.dimension());
  expect_consistent(
      std::ranges::adjacent_find(pending_, std::greater_equal(), &Ticket::id) == pending_.end() &&
          (pending_.empty() || pending_.back().id < next_id_),
      "trials/pending/ids");
  visit_sized(visitor, "cancelled_rows", cancelled_);
  visit_part(visitor, "breadth", breadth_);
  visit_part(visitor, "harvest", harvest_);
}

}  // namespace natevo::detail
