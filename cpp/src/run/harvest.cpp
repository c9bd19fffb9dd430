#include "run/harvest.hpp"

#include <algorithm>
#include <tuple>

#include "evaluation/seeds.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// No run gets this far, so spares repeat no draw of its generations.
constexpr Index first_spare_generation = Index{1} << 48U;

}  // namespace

bool Harvest::pooled() const {
  // Values that had different seeds cannot be ranked together.
  return recipe_.plan.takes_points && !recipe_.problem.options.pass_seed;
}

Index Harvest::crowd(Index breadth) const {
  // One generation ahead must keep the workers busy until the slowest row is in.
  if (!pooled()) return breadth == 1 ? 1 : 2 * breadth;
  // Fresh model steps gain more than late samples lose.
  return recipe_.suits_a_model() ? std::max<Index>(breadth / 4, 1) : breadth;
}

void Harvest::catch_up() {
  const Index number = ledger_.generation_number();
  if (number == number_) return;
  next_row_ = number == number_ + 1 ? row_ahead_ : 0;
  drawing_ = pooled() ? std::max(drawing_ + 1, number) : number;
  number_ = number;
  row_ahead_ = waited_ = 0;
}

void Harvest::place(Ticket& ticket, bool spare) {
  const Index size = sampler().popsize();
  const Index chosen = std::min(sampler().chosen_rows(), size - 1);
  if (pooled() && !spare && next_row_ >= size) {
    ++drawing_;
    // The method would choose the same points again.
    next_row_ = chosen;
  }
  const auto put = [&](Index generation, Index row) {
    ticket.kind = row < chosen ? Ticket::Kind::chosen : Ticket::Kind::sample;
    ticket.generation = generation;
    ticket.row = row;
  };
  if (!spare && next_row_ < size) return put(drawing_, next_row_++);
  // Where a method chooses every row, its next generation depends on the outcomes of this one.
  const bool can_look_ahead = pooled() || sampler().chosen_rows() < size;
  if (!spare && can_look_ahead && row_ahead_ < size) return put(drawing_ + 1, row_ahead_++);
  put(first_spare_generation + spares_ / (size - chosen), chosen + spares_ % (size - chosen));
  ticket.kind = Ticket::Kind::spare;
  ++spares_;
}

void Harvest::draw(Ticket& ticket, bool spare) {
  catch_up();
  place(ticket, spare);
  ticket.search = planner_.search_number();
  ticket.seed = objective_seed(recipe_.problem, ticket.generation);
  ticket.x.resize(recipe_.problem.size());
  sampler().points(ticket.generation, ticket.row, 1, ticket.x.data());
  if (!recipe_.plan.takes_points) return;
  ticket.position.resize(recipe_.space.dimension());
  sampler().position(ticket.generation, ticket.row, ticket.position.data());
}

void Harvest::gather(Ticket ticket) {
  catch_up();
  ++waited_;
  if (ticket.kind != Ticket::Kind::spare) gathered_.push_back(std::move(ticket));
}

bool Harvest::choose_pooled() {
  const Index size = sampler().popsize();
  if (std::ssize(gathered_) < size) return false;
  rows_.clear();
  for (const Ticket& ticket : std::span(gathered_).first(size)) rows_.push_back(&ticket);
  // A method looks for its own choice in the first row.
  std::ranges::sort(rows_, {}, [&](const Ticket* ticket) {
    const bool chosen = ticket->kind == Ticket::Kind::chosen && std::isfinite(ticket->value);
    return std::tuple(ticket->kind != Ticket::Kind::chosen,
                      chosen ? recipe_.problem.sign() * ticket->value : HUGE_VAL, ticket->id);
  });
  return true;
}

bool Harvest::choose_rows(Index breadth, std::span<const Ticket> pending) {
  const Index size = sampler().popsize();
  const auto belongs = [&](const Ticket& ticket) {
    return ticket.generation == number_ && ticket.search == planner_.search_number() &&
           ticket.row < size && ticket.kind != Ticket::Kind::work;
  };
  const bool overdue = waited_ >= size + 3 * breadth;
  if (next_row_ < size || (!overdue && std::ranges::any_of(pending, belongs))) return false;

  rows_.assign(size, nullptr);
  std::vector<const Ticket*> found;
  for (const Ticket& ticket : gathered_) {
    if (belongs(ticket)) found.push_back(rows_[ticket.row] = &ticket);
  }
  if (std::ssize(found) < std::min<Index>(size, 2)) {
    // Nothing can be learnt from this generation, so the next takes its place.
    if (overdue || std::ranges::none_of(pending, belongs)) ledger_.next_generation(size);
    return false;
  }
  if (std::ssize(found) == size) return true;
  const auto median = found.begin() + std::ssize(found) / 2;
  std::ranges::nth_element(found, median, {}, [&](const Ticket* ticket) {
    return std::isnan(ticket->value) ? HUGE_VAL : recipe_.problem.sign() * ticket->value;
  });
  std::ranges::replace(rows_, nullptr, *median);
  return true;
}

bool Harvest::fill(Index breadth, std::span<const Ticket> pending) {
  catch_up();
  if (next_row_ < sampler().popsize() && !pooled()) return false;
  if (std::ssize(gathered_) < sampler().popsize() && pooled()) return false;
  // What an earlier search found would draw this one into the same basin.
  std::erase_if(gathered_, [&](const Ticket& ticket) {
    return ticket.search != planner_.search_number() || (!pooled() && ticket.generation < number_);
  });
  if (!(pooled() ? choose_pooled() : choose_rows(breadth, pending))) return false;
  ledger_.fill(rows_);
  for (Index row = 0; row < std::ssize(rows_); ++row) {
    const Ticket& ticket = *rows_[row];
    sampler().replace(number_, row, ticket.x, ticket.position, ticket.kind == Ticket::Kind::chosen);
  }
  return true;
}

void Harvest::consume() {
  if (pooled()) gathered_.erase(gathered_.begin(), gathered_.begin() + std::ssize(rows_));
}

void Harvest::visit(StateVisitor& visitor) {
  visit_tickets(visitor, "gathered", gathered_, recipe_.problem, recipe_.space.dimension());
  visitor.counter("generation", number_);
  visitor.counter("drawing", drawing_);
  visitor.counter("next_row", next_row_);
  visitor.counter("row_ahead", row_ahead_);
  visitor.counter("waited", waited_);
  visitor.counter("spares", spares_);
}

}  // namespace natevo::detail
