#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "natevo/optimizer.hpp"

namespace natevo {

namespace detail {
class CheckpointKeeper;
class Verification;
}  // namespace detail

/// The value at one point. NaN or +inf marks a failed evaluation.
using Objective = std::function<double(std::span<const double> x)>;
/// Fills in the value of each row.
using BatchObjective = std::function<void(MatrixView points, std::span<double> values)>;

/// The value or the residuals at one point, together with constraints.
using Simulation = std::function<Outcome(std::span<const double> x)>;
/// One that draws its random numbers from `seed`: see Options::pass_seed.
using SeededSimulation = std::function<Outcome(std::span<const double> x, std::uint32_t seed)>;
using ResidualFunction = std::function<std::vector<double>(std::span<const double> x)>;

/// Searches until a stopping rule holds. An exception from the objective passes through, after
/// the checkpoint is saved; use Minimizer to read the result up to that moment.
Result minimize(const Objective& objective, const Start& x0, const Options& options = {});
Result minimize(const BatchObjective& objective, const Start& x0, const Options& options = {});
Result minimize(const Simulation& simulation, const Start& x0, const Options& options = {});
/// Sets Options::pass_seed.
Result minimize(const SeededSimulation& simulation, const Start& x0, Options options = {});
/// Minimises the sum of squares, and needs far fewer evaluations than if it were given only that.
Result least_squares(const ResidualFunction& residuals, const Start& x0,
                     const Options& options = {});
Result least_squares(const Simulation& simulation, const Start& x0, const Options& options = {});
/// The same with Options::maximize set. Every reported value keeps the objective's sign.
Result maximize(const Objective& objective, const Start& x0, Options options = {});
Result maximize(const BatchObjective& objective, const Start& x0, Options options = {});
Result maximize(const Simulation& simulation, const Start& x0, Options options = {});

class Minimizer;

/// Points that wait for their values, for an evaluator of your own: a process pool, a cluster.
/// It is over when the evaluator returns; then points and report throw std::logic_error.
class Batch {
 public:
  std::size_t size() const { return size_; }
  /// The rows to hold at once, so that a large population never exists whole.
  std::size_t chunk_size() const;
  /// The row of the optimiser's generation at which this batch starts, or nothing for points
  /// outside a generation, such as x0. A copy of the optimiser can draw such rows by itself.
  std::optional<std::size_t> generation_row() const;

  /// Fills `out` with whole rows, from row `first` of the batch.
  void points(std::size_t first, std::span<double> out) const;
  void points(std::size_t first, std::span<float> out) const;
  /// For the objective's own random numbers, from 1 to 2^31 - 1. The rows of a generation share it,
  /// and each final repeat has a fresh one. It needs Options::pass_seed.
  std::uint32_t seed(std::size_t row) const;
  /// Records one row, once and in any order, and saves the checkpoint if it is due. Returns false
  /// once the time is up: the evaluator should then return. Rows left out are offered again.
  bool report(std::size_t row, double value, std::span<const double> constraints = {},
              const Circumstances& circumstances = {});
  bool report(std::size_t row, const Outcome& outcome, std::span<const double> constraints = {},
              const Circumstances& circumstances = {});
  /// What report would return now. An evaluator that finds it false may return with no report.
  bool in_time();
  /// The pool has changed its size since the run was called.
  void expect_workers(int workers);

 private:
  friend class Minimizer;
  Batch(Minimizer& owner, std::size_t first, std::size_t size);

  /// Checks that the batch is not over, and keeps the checkpoint's thread out.
  std::unique_lock<std::recursive_mutex> use() const;
  template <class Out>
  void write_points(std::size_t first, std::span<Out> out) const;
  template <class Value>
  bool record(std::size_t row, const Value& value, std::span<const double> constraints,
              const Circumstances& circumstances);

  Minimizer* owner_;
  std::size_t first_;
  std::size_t size_;
  std::uint64_t number_;
};

/// Points for workers that do not wait for each other. A dispatcher of your own runs
///
///     while (!queue.over()) {
///       // For each free worker, start it on queue.take() if that gives a trial.
///       // Wait a short while, and call queue.report for each worker that has finished.
///     }
///
/// from one thread at a time. The queue lives until the dispatcher returns.
class Queue {
 public:
  /// The run has no use for further outcomes, so what still runs may be abandoned.
  bool over() const;
  /// Nothing if no point is worth an evaluation until others are back.
  std::optional<Trial> take();
  /// The pool has changed its size since the run was called.
  void expect_workers(int workers);
  /// Records a trial, saves the checkpoint if it is due, and runs the callback after a generation.
  void report(std::int64_t id, const Outcome& outcome, std::span<const double> constraints = {},
              const Circumstances& circumstances = {});

 private:
  friend class Minimizer;
  static constexpr std::int64_t verification_id = -1;

  Queue(Minimizer& owner, const std::function<bool()>& after_generation, Batch* verification);

  Minimizer* owner_;
  const std::function<bool()>* after_generation_;
  /// The one point that checks a checkpoint, if that is all this queue holds.
  Batch* verification_;
  /// Trials that were out when the run last stopped, the oldest last.
  std::vector<std::int64_t> again_;
  std::int64_t reported_ = 0;
};

/// The loop behind minimize. Beyond ask and tell, it evaluates x0, tests whether sigma0 is far too
/// small, spends max_evals exactly, and keeps the checkpoint.
class Minimizer {
 public:
  using Evaluator = std::function<void(Batch&)>;
  using Dispatcher = std::function<void(Queue&)>;
  using Hook = std::function<bool()>;

  /// Resumes from Options::checkpoint if that file exists.
  explicit Minimizer(const Start& x0, const Options& options = {});

  /// `after_generation` is a callback that is spared the cost of a Result. A run that it or an
  /// exception has stopped, or that found no finite value, goes on at the next call.
  void run(const Objective& objective, const Hook& after_generation = {});
  void run(const BatchObjective& objective, const Hook& after_generation = {});
  void run(const Simulation& simulation, const Hook& after_generation = {});
  void run(const SeededSimulation& simulation, const Hook& after_generation = {});
  /// `workers` is how many points the evaluator takes at once. Without Options::popsize, a
  /// generation fills them, and with 1 a method may step after each evaluation.
  void run_batches(const Evaluator& evaluate, const Hook& after_generation = {},
                   std::optional<int> workers = {});
  /// The same without waiting for generations. `dispatch` may be called more than once.
  void run_trials(const Dispatcher& dispatch, const Hook& after_generation, int workers);

  /// `observer` is called after each evaluation is recorded, by one thread at a time. It may read
  /// optimizer(), and may throw to end the run.
  void observe(std::function<void()> observer) { observer_ = std::move(observer); }

  /// `handler` is told when the checkpoint cannot be saved, in place of standard error.
  void on_warning(std::function<void(const std::string&)> handler) { warn_ = std::move(handler); }

  /// Looks at the clock: the seconds until max_time is used up, or infinity without one.
  double seconds_left();

  /// The state of the search, whole also after an exception.
  const Optimizer& optimizer() const { return optimizer_; }

 private:
  friend class Batch;
  friend class Queue;
  /// Evaluates a trial, and fills in the values of the options' constraints.
  using Job = std::function<Outcome(const Trial&, std::span<double>)>;

  void run_on_threads(const Job& job, const Hook& after_generation, int workers);
  /// Runs `body` after any verification, and keeps the checkpoint current meanwhile.
  void keep_checkpoint(const Evaluator& verifier, const std::function<void()>& body);
  void note_value();
  void call_back(const Hook& after_generation);
  detail::Run& state() const { return *optimizer_.run_; }
  std::unique_lock<std::recursive_mutex> guard() const;
  void offer(const Evaluator& evaluate, std::size_t first, std::size_t size);
  void verify(const Evaluator& evaluate);
  template <class Function>
  void run_each(const Function& function, const Hook& after_generation);
  void loop(const Evaluator& evaluate, const Hook& after_generation);

  /// Stands for the checkpoint file as it was last read or written.
  std::size_t file_digest_ = 0;
  Optimizer optimizer_;
  bool unverified_;
  std::function<void()> observer_;
  std::function<void(const std::string&)> warn_;
  std::uint64_t batches_over_ = 0;
  // These are set only while they are at work.
  detail::CheckpointKeeper* keeper_ = nullptr;
  detail::Verification* verification_ = nullptr;
};

}  // namespace natevo
