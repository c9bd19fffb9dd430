#include "evaluation/tickets.hpp"

#include <algorithm>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// One field of all tickets as one record.
template <class Stored, class Field>
void visit_column(StateVisitor& visitor, const char* name, std::vector<Ticket>& tickets,
                  Field Ticket::* field, const auto& is_valid) {
  std::vector<Stored> column;
  column.reserve(tickets.size());
  for (const Ticket& ticket : tickets) column.push_back(static_cast<Stored>(ticket.*field));
  visit_fixed(visitor, name, column);
  expect_consistent(std::ranges::all_of(column, is_valid), name);
  for (std::size_t i = 0; i < column.size(); ++i) tickets[i].*field = static_cast<Field>(column[i]);
}

/// The same for a field of up to `most` numbers.
void visit_rows(StateVisitor& visitor, const char* name, std::vector<Ticket>& tickets,
                std::vector<double> Ticket::* field, Index most) {
  const StateVisitor::Scope scope(visitor, name);
  std::vector<std::int64_t> sizes;
  std::vector<double> numbers;
  for (const Ticket& ticket : tickets) {
    sizes.push_back(std::ssize(ticket.*field));
    numbers.insert(numbers.end(), (ticket.*field).begin(), (ticket.*field).end());
  }
  visit_fixed(visitor, "sizes", sizes);
  visit_sized(visitor, "numbers", numbers);
  if (!visitor.loading()) return;
  std::span<const double> rest = numbers;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    expect_consistent(sizes[i] >= 0 && sizes[i] <= std::min(most, std::ssize(rest)), name);
    (tickets[i].*field).assign(rest.begin(), rest.begin() + sizes[i]);
    rest = rest.subspan(sizes[i]);
  }
}

}  // namespace

void Ticket::take_outcome(Problem& problem, const Outcome& outcome,
                          std::span<const double> declared) {
  value = problem.outputs.value_of(outcome);
  if (problem.constrained()) constraints = problem.all_constraints(x, declared, outcome);
  problem.outputs.note_sizes(constraints);
  if (std::ssize(columns_of(outcome)) == problem.outputs.residual_count())
    residuals = columns_of(outcome);
}

void visit_tickets(StateVisitor& visitor, const char* name, std::vector<Ticket>& tickets,
                   const Problem& problem, Index coordinates) {
  const StateVisitor::Scope scope(visitor, name);
  tickets.resize(visitor.count_of("ids", std::ssize(tickets)));
  if (tickets.empty() && !visitor.in_memory()) return;
  const auto is_count = [](std::int64_t number) { return number >= 0; };
  visit_column<std::int64_t>(visitor, "ids", tickets, &Ticket::id, is_count);
  visit_column<std::int64_t>(visitor, "kinds", tickets, &Ticket::kind, [](std::int64_t kind) {
    return kind >= 0 && kind <= static_cast<std::int64_t>(Ticket::Kind::spare);
  });
  visit_column<std::int64_t>(visitor, "searches", tickets, &Ticket::search, is_count);
  visit_column<std::int64_t>(visitor, "generations", tickets, &Ticket::generation, is_count);
  visit_column<std::int64_t>(visitor, "rows", tickets, &Ticket::row, is_count);
  visit_column<std::int64_t>(visitor, "seeds", tickets, &Ticket::seed, is_count);
  visit_column<double>(visitor, "values", tickets, &Ticket::value, [](double) { return true; });
  visit_rows(visitor, "points", tickets, &Ticket::x, problem.size());
  visit_rows(visitor, "positions", tickets, &Ticket::position, coordinates);
  visit_rows(visitor, "constraints", tickets, &Ticket::constraints,
             problem.outputs.constraint_count());
  visit_rows(visitor, "residuals", tickets, &Ticket::residuals, problem.outputs.residual_count());
  for (const Ticket& ticket : tickets) {
    expect_consistent(std::ssize(ticket.x) == problem.size() &&
                          (ticket.position.empty() || std::ssize(ticket.position) == coordinates),
                      name);
  }
}

}  // namespace natevo::detail
