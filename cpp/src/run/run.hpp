#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "evaluation/log.hpp"
#include "run/additions.hpp"
#include "run/history.hpp"
#include "run/planner.hpp"
#include "run/trials.hpp"

namespace natevo::detail {

/// A whole optimisation. It hands out the ledger's points, and passes complete work to the planner.
class Run {
 public:
  /// A checkpoint brings the method that was chosen, and the size that its population had reached.
  explicit Run(Problem problem, const Method& chosen = {}, Index popsize = 0,
               Clock clock = steady_seconds);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  const Problem& problem() const { return problem_; }
  const Space& space() const { return space_; }
  const Method& method() const { return recipe_.method; }
  const Budget& budget() const { return budget_; }
  const Ledger& ledger() const { return ledger_; }
  EvaluationLog& log() { return log_; }
  const Answer& answer() const { return *answer_; }
  const Planner& planner() const { return planner_; }
  const Sampler& sampler() const { return planner_.search().sampler(); }
  Trials& trials() { return trials_; }
  Additions& additions() { return additions_; }
  History history() const { return history_.history(sampler()); }
  Index popsize() const { return ledger_.generation().size(); }
  Status status() const;
  virtual Summary summary() const;
  /// Saving changes the run's caches, and minimize saves from a thread of its own.
  std::recursive_mutex& guard() const { return guard_; }

  // Ask and tell. The arguments have been checked.

  void ask(Index first, Index count, Buffer out) {
    additions_.pass_on();
    ledger_.hand_out(first, count, out);
  }
  /// `Value` is double or Outcome. `constraints` has those of the options.
  template <class Value>
  void tell(std::span<const Value> values, MatrixView constraints);

  // For minimize, which takes outcomes one by one, of generations and of extra points.

  void drive();
  /// With one worker, a method may step after each point; 0 stands for whole generations. The
  /// default population becomes a multiple of `crowd`.
  void expect_workers(Index workers, Index crowd) {
    stepwise_ = workers == 1 && !problem_.options.popsize;
    crowd_ = crowd;
  }
  /// The points that are being evaluated, or null if the run is over.
  virtual const Outcomes* next_work();
  /// How many more evaluations the current work may have.
  Index allowance() const;
  void work_points(Index first, Index count, Buffer out);
  void record(Index row, double value, std::span<const double> constraints,
              const Circumstances& circumstances = {});
  void record(Index row, const Outcome& outcome, std::span<const double> constraints,
              const Circumstances& circumstances = {});
  /// Acts on work that is complete. Returns whether it was a generation or a step.
  bool finish_work(std::span<const double> evaluated = {});
  /// Looks at the clock, and returns whether the time for the current work has passed.
  bool check_time();
  void stop_by_callback() { called_off_ = true; }
  /// For a run that had ended, and may now have a budget for more.
  void restart_if_allowed() { planner_.restart_if_allowed(); }
  void doubt_answer() { planner_.doubt_answer(); }

  virtual void visit(StateVisitor& visitor);

 private:
  friend class ParetoRun;
  friend class Additions;
  friend class Trials;

  /// Throws std::invalid_argument, with nothing changed, if the outcome has other sizes.
  void admit(const Outcome& outcome);
  void drop_single_points();
  void fit_population();
  template <class Value>
  void record_generation(std::span<const Value> values, MatrixView constraints);
  void finish_generation();
  void take(Index row, const Reading& reading, const Circumstances& circumstances);
  void end_generation(double median);
  /// A user's distribution may throw in the middle of `action`. The run is then as it was before.
  template <class Action>
  void all_or_nothing(const Action& action);

  // A run for several objectives has its own version of these.

  virtual Verdict verdict() const { return planner_.verdict(); }
  /// Takes in the outputs that an outcome has brought.
  virtual void widen() { planner_.widen(); }
  /// Shows the answer a point from outside the ledger. Returns its outcome, as one row.
  virtual const Outcomes& offer(const Ticket& ticket);
  /// Acts on the complete generation.
  virtual void step() { end_generation(planner_.finish_generation()); }
  /// Trials are going out in its place.
  virtual void recall_generation();
  /// Returns false to leave the trial's point to the harvest.
  virtual bool propose(Ticket& /*ticket*/) { return false; }
  /// A trial was evaluated at `to`; or, if that is empty, will not be.
  virtual void redirect(std::span<const double> /*from*/, std::span<const double> /*to*/) {}

  Problem problem_;
  Space space_;
  Recipe recipe_;
  Budget budget_;
  Ledger ledger_;
  Archive archive_;
  EvaluationLog log_;
  std::unique_ptr<Answer> answer_;
  Planner planner_;
  HistoryLog history_;
  Trials trials_;
  Additions additions_;
  Outcomes offered_;
  /// What Recipe::crowd will be, once no generation is out.
  std::optional<Index> crowd_;
  std::vector<double> logged_point_;
  bool driven_ = false, stepwise_ = false, called_off_ = false;
  mutable std::recursive_mutex guard_;
};

}  // namespace natevo::detail
