#pragma once

#include <vector>

#include "evaluation/tickets.hpp"
#include "run/planner.hpp"

namespace natevo::detail {

/// Draws single points from the search, and gathers their outcomes into generations.
///
/// For a method that can learn from any point, a generation is *pooled*: it is the next outcomes to
/// arrive, whenever they were drawn. Any other method learns only from its own rows. When those are
/// all out, the rows of the next generation are drawn ahead, from the present distribution, and
/// their update comes one generation late. A row that is overdue gets the median outcome.
class Harvest {
 public:
  /// Refers to all three.
  Harvest(const Recipe& recipe, Ledger& ledger, Planner& planner)
      : recipe_(recipe), ledger_(ledger), planner_(planner) {}

  bool pooled() const;
  /// What the population should be a multiple of, for so many points out at once.
  Index crowd(Index breadth) const;

  /// Fills in all but the id and the outcome. A spare is drawn outside all generations.
  void draw(Ticket& ticket, bool spare);
  /// Takes a ticket with its outcome.
  void gather(Ticket ticket);
  void clear() { gathered_.clear(); }
  /// Puts a generation into the ledger, if there is one.
  bool fill(Index breadth, std::span<const Ticket> pending);
  /// The search has learnt from that generation.
  void consume();

  void visit(StateVisitor& visitor);

 private:
  Sampler& sampler() const { return planner_.search().sampler(); }
  /// Follows the ledger to its present generation.
  void catch_up();
  void place(Ticket& ticket, bool spare);
  bool choose_pooled();
  bool choose_rows(Index breadth, std::span<const Ticket> pending);

  const Recipe& recipe_;
  Ledger& ledger_;
  Planner& planner_;

  /// In the order of arrival.
  std::vector<Ticket> gathered_;
  /// The ledger's generation that the next four refer to.
  Index number_ = 0;
  /// The generation that is being drawn from, and its next row.
  Index drawing_ = 0, next_row_ = 0;
  /// Unless pooled: the next row of the generation after it, and the outcomes that have come since
  /// the last update.
  Index row_ahead_ = 0, waited_ = 0;
  Index spares_ = 0;
  /// For each row of the generation in the ledger, its ticket.
  std::vector<const Ticket*> rows_;
};

}  // namespace natevo::detail
