#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/evaluations.hpp"
#include "run/history.hpp"
#include "run/lagrangian.hpp"
#include "run/monitor.hpp"
#include "run/opening.hpp"
#include "run/ranker.hpp"
#include "run/recheck.hpp"
#include "run/records.hpp"
#include "run/search.hpp"

namespace natevo::detail {

/// A whole optimisation: one search after another, under one budget, keeping the best point.
/// run.cpp takes values in, run_policy.cpp decides what follows a generation and run_restart.cpp
/// what follows a search, run_report.cpp says how things stand, and run_checkpoint.cpp saves.
class Run {
 public:
  explicit Run(Problem problem);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  const Problem& problem() const { return problem_; }
  const Method& method() const { return method_; }
  const Search& search() const { return *search_; }

  // Ask and tell. The arguments have been checked.

  template <class Out>
  void ask(Index first, Index count, Out* out);
  bool asked() const { return asked_; }
  void tell(std::span<const double> values, MatrixView constraints);

  // For minimize, which takes values one by one, of generations and of extra points.

  void drive();
  /// The points that are being evaluated, or null if the run is over.
  const Evaluations* next_work();
  bool working_on_generation() const { return extra_.size() == 0; }
  /// How many more evaluations the current work may have.
  Index allowance() const;
  template <class Out>
  void work_points(Index first, Index count, Out* out);
  void record(Index row, double value, std::span<const double> constraints);
  /// Acts on work that is complete.
  void finish_work();
  /// Looks at the clock, and returns whether max_time has passed.
  bool check_time();
  void stop_by_callback() { called_off_ = true; }

  Status status() const;
  Summary summary() const;
  History history() const { return history_.history(*search_); }
  template <class Out>
  bool best(std::span<Out> out);

  std::string serialize();
  static std::unique_ptr<Run> deserialize(std::string_view bytes, const Distribution* family);
  /// Loads a run of the same problem, and gives it this problem's limits and functions.
  static std::unique_ptr<Run> resume(std::string_view bytes, Problem problem, bool seed_given);

 private:
  using Clock = std::chrono::steady_clock;

  Run(Problem problem, const Method& method, Index popsize);
  static std::unique_ptr<Run> load(RecordReader& reader, Problem problem);
  void start_search(Index popsize, const Origin& origin);
  Watch watch() const;

  void finish_generation();
  void finish_extra();
  /// Returns whether the generation holds a new best point.
  bool keep_best();

  Verdict learn(const Ranking& ranking);
  Verdict grope(const Ranking& ranking);
  Verdict judge(const Ranking& ranking);
  Verdict recheck(Verdict verdict);
  void conclude(Verdict verdict);
  void restart_if_allowed();
  bool may_restart() const;
  std::optional<Index> doubled_popsize(Index most_growth) const;
  bool grow_population();
  void keep_usable();

  /// The best so far, with the values of an unfinished generation.
  Quality leader() const;
  bool reached_target() const;
  /// Under noise the answer is a mean: the current one, or that of an earlier search.
  bool answer_is_mean() const;
  /// The evaluations set aside to estimate the value of a noisy answer.
  Index reserve() const;
  Index budget_left() const;
  double elapsed() const;
  std::string message(Status status, const Summary& summary) const;

  void visit(StateVisitor& visitor);

  Problem problem_;
  Space space_;
  Method method_;
  Plan plan_;
  /// The reach at the start, and the one that counts as divergence.
  double first_reach_ = 0, farthest_ = 0;

  Index generation_ = 0, evaluations_ = 0, failures_ = 0, restarts_ = 0;
  std::unique_ptr<Search> search_;
  std::optional<Monitor> monitor_;
  Recheck recheck_;
  std::optional<Lagrangian> lagrangian_;
  /// Generations in a row that told the search nothing, and whether any ever told it something.
  Index blind_ = 0;
  bool informed_ = false;
  /// Set when the last search has ended.
  Verdict verdict_ = Verdict::none;

  Evaluations current_;
  /// The opening's point, or the repeats of a noisy answer.
  Evaluations extra_;
  bool asked_ = false;
  Opening opening_;

  Quality best_;
  std::vector<double> best_point_;
  /// The best value before this search.
  double incumbent_ = HUGE_VAL;
  /// A search has converged at a value from here up, so a best value in that range is confirmed.
  double confirmed_from_ = HUGE_VAL;
  /// Under noise, the average of the last generation and its standard error.
  Quality recent_;
  double recent_error_ = 0, best_error_ = 0;

  HistoryLog history_;
  Ranker ranker_;

  bool driven_ = false, called_off_ = false, time_up_ = false;
  double earlier_seconds_ = 0;
  Clock::time_point started_ = Clock::now();
};

}  // namespace natevo::detail
