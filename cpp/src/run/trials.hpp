#pragma once

#include <optional>
#include <vector>

#include "natevo/evaluations.hpp"
#include "run/breadth.hpp"
#include "run/harvest.hpp"

namespace natevo::detail {

class Run;

/// Points that go out one at a time, and come back in any order or never. The single points that
/// the run wants go first; the rest are the search's, through the harvest.
class Trials {
 public:
  /// It is a part of the run, and its other parts have been made.
  explicit Trials(Run& run);

  /// For minimize, which knows its workers, spends its budget exactly and ends with the run.
  void serve(Index workers);
  /// Null only in the service of minimize, if no point is worth an evaluation now.
  const Ticket* suggest();
  /// Whether the run has a use for more outcomes.
  bool wanted();

  // These throw std::invalid_argument, with nothing changed.

  const Ticket& find(Index id) const;
  /// `x` is where it was evaluated, unless empty. Returns whether the search has stepped.
  bool observe(Index id, const Outcome& outcome, std::span<const double> constraints,
               std::span<const double> x, const Circumstances& circumstances = {});
  void cancel(Index id);

  bool have_begun() const { return next_id_ > 0; }
  /// By id.
  const std::vector<Ticket>& pending() const { return pending_; }
  /// For a run that goes on in whole generations.
  void forget();

  void visit(StateVisitor& visitor);

 private:
  Index breadth() const { return workers_.value_or(breadth_.value()); }
  /// Run::next_work, for as many workers as there are.
  const Outcomes* next_work();
  /// The ledger has rows of its own to be evaluated.
  bool has_work() const;
  /// The search cannot step until those are in.
  bool is_held_up() const;
  std::optional<Index> free_row() const;
  bool still_wanted(const Ticket& ticket) const;
  void draw(Ticket& ticket);
  Ticket take(Index id);
  /// A row of the work has been cancelled.
  void do_without(Index row);
  bool finish_work(std::span<const double> point = {});
  /// Steps for as long as there are whole generations. Returns whether there was one.
  bool step();

  Run& run_;
  Harvest harvest_;
  Breadth breadth_;
  std::optional<Index> workers_;
  std::vector<Ticket> pending_;
  Index next_id_ = 0;
  /// The rows of the present work that have been cancelled once.
  std::vector<std::int64_t> cancelled_;
};

}  // namespace natevo::detail
