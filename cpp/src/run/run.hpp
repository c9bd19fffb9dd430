#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "run/history.hpp"
#include "run/planner.hpp"

namespace natevo::detail {

/// A whole optimisation. It hands out the ledger's points, and passes complete work to the planner.
class Run {
 public:
  /// A checkpoint brings the method that was chosen, and the size that its population had reached.
  explicit Run(Problem problem, const Method& chosen = {}, Index popsize = 0,
               Clock clock = steady_seconds);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  const Problem& problem() const { return problem_; }
  const Method& method() const { return recipe_.method; }
  const Budget& budget() const { return budget_; }
  const Ledger& ledger() const { return ledger_; }
  const Answer& answer() const { return *answer_; }
  const Planner& planner() const { return planner_; }
  const Sampler& sampler() const { return planner_.search().sampler(); }
  History history() const { return history_.history(sampler()); }
  Status status() const;
  /// Saving changes the run's caches, and minimize saves from a thread of its own.
  std::recursive_mutex& guard() const { return guard_; }

  // Ask and tell. The arguments have been checked.

  void ask(Index first, Index count, Buffer out) { ledger_.hand_out(first, count, out); }
  /// `Value` is double or Outcome. `constraints` has those of the options.
  template <class Value>
  void tell(std::span<const Value> values, MatrixView constraints);

  // For minimize, which takes outcomes one by one, of generations and of extra points.

  void drive();
  /// Whether the caller takes one point at a time, so that a method may step after each.
  void allow_steps(bool allowed) { stepwise_ = allowed && !problem_.options.popsize; }
  /// The points that are being evaluated, or null if the run is over.
  const Outcomes* next_work();
  /// How many more evaluations the current work may have.
  Index allowance() const;
  void work_points(Index first, Index count, Buffer out);
  void record(Index row, double value, std::span<const double> constraints);
  void record(Index row, const Outcome& outcome, std::span<const double> constraints);
  /// Acts on work that is complete. Returns whether it was a generation or a step.
  bool finish_work();
  /// Looks at the clock, and returns whether the time for the current work has passed.
  bool check_time();
  void stop_by_callback() { called_off_ = true; }
  /// For a run that had ended, and may now have a budget for more.
  void restart_if_allowed() { planner_.restart_if_allowed(); }

  void visit(StateVisitor& visitor);

 private:
  void end_generation(double median);
  /// A user's distribution may throw in the middle of `step`. The run is then as it was before.
  template <class Action>
  void all_or_nothing(const Action& step);

  Problem problem_;
  Space space_;
  Recipe recipe_;
  Budget budget_;
  Ledger ledger_;
  Archive archive_;
  std::unique_ptr<Answer> answer_;
  Planner planner_;
  HistoryLog history_;
  bool driven_ = false, stepwise_ = false, called_off_ = false;
  mutable std::recursive_mutex guard_;
};

}  // namespace natevo::detail
