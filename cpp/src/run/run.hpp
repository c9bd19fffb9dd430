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
#include "run/noise.hpp"
#include "run/opening.hpp"
#include "run/ranker.hpp"
#include "run/recheck.hpp"
#include "run/records.hpp"
#include "run/restart_shares.hpp"
#include "run/search.hpp"

namespace natevo::detail {

/// A whole optimisation: one search after another, under one budget, keeping the best point.
/// run.cpp takes values in, run_policy.cpp decides what follows a generation and run_restart.cpp
/// what follows a search, run_noise.cpp holds what differs under noise, run_report.cpp says how
/// things stand, and run_checkpoint.cpp saves.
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
  /// Looks at the clock, and returns whether the time for the current work has passed.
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
  /// What the repeats are of. A trial is a few of the mean, to see whether it will do.
  enum class Repeated : std::uint8_t { mean, trial, sample };

  Run(Problem problem, const Method& method, Index popsize);
  static std::unique_ptr<Run> load(RecordReader& reader, Problem problem);
  void start_search(Index popsize, const Origin& origin);
  Watch watch() const;

  void finish_generation();
  void finish_extra();
  /// Returns whether the generation holds a new best point.
  bool keep_best();

  /// The constraints are computed from points in single precision.
  bool coarse_merits() const;
  Verdict learn(const Ranking& ranking);
  Verdict grope(const Ranking& ranking);
  Verdict judge(const Ranking& ranking);
  Verdict recheck(Verdict verdict);
  void conclude(Verdict verdict);
  void restart_if_allowed();
  bool may_restart() const;
  void keep_usable();
  /// Where the objective fails, moves towards the feasible region. Returns whether it could.
  bool steer();

  Verdict adapt_to_noise(const Ranking& ranking, Verdict verdict);
  /// The population at which a run without a budget ends, and whether noise has led it there.
  Index ample_popsize() const;
  bool noise_is_averaged() const;
  void resize_population(Index popsize);
  void keep_estimate();
  /// Keeps the answer of a search that has ended, if it is the best.
  void keep_noisy_answer();
  /// The answer comes from the present search, not from one that has ended.
  bool search_leads() const;
  /// The value of the answer: from the samples around it, and from repeats if there are any.
  Estimate search_estimate() const;
  std::optional<Estimate> repeated_estimate() const;
  /// The mean may be infeasible or fail, so it is the answer only once it has been tried.
  bool mean_is_doubtful() const;
  /// The mean of the leading search, or the sample that stands in for it.
  template <class Out>
  void noisy_point(bool sample, std::span<Out> out);
  const Evaluations* next_repeats();
  void finish_trial();
  /// The evaluations set aside for repeats.
  Index reserve() const;

  /// The best so far, with the values of an unfinished generation.
  Quality leader() const;
  bool reached_target() const;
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
  RestartShares shares_;
  NoiseWatch noise_;
  std::optional<Lagrangian> lagrangian_;
  /// Generations in a row that told the search nothing, and whether any ever told it something.
  Index blind_ = 0;
  bool informed_ = false;
  /// Generations that were ranked by their violation alone.
  Index steered_ = 0;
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
  /// Under noise: the latest generation with a feasible sample, and that sample. `best_` and
  /// `best_point_` are then the estimate and the mean of a search that has ended.
  Estimate recent_;
  std::vector<double> recent_sample_, best_sample_;
  double best_error_ = 0;
  Repeated repeated_ = Repeated::mean;
  /// Repeats have shown that the last generation only seemed to reach the target.
  bool refuted_ = false;

  HistoryLog history_;
  Ranker ranker_;

  bool driven_ = false, called_off_ = false;
  /// The search has had its time; and so have the repeats after it.
  bool time_up_ = false, out_of_time_ = false;
  double earlier_seconds_ = 0;
  Clock::time_point started_ = Clock::now();
};

}  // namespace natevo::detail
