#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>

#include "api/checkpoint_file.hpp"
#include "api/checkpoint_keeper.hpp"
#include "api/rows.hpp"
#include "api/verification.hpp"
#include "checkpoint/records.hpp"
#include "natevo/minimize.hpp"
#include "pareto/pareto_run.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "platform/threads.hpp"
#include "run/saving.hpp"
#include "shared/parallel.hpp"

namespace natevo {
namespace {

using detail::Index;

constexpr const char* no_value_reported = "the evaluator reported no value";

/// Does something at the end of a scope, however that comes.
template <class Action>
class AtExit {
 public:
  explicit AtExit(Action action) : action_(action) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  Action action_;
};

void print_warning(const std::string& warning) {
  (void)std::fputs(("natevo: " + warning + "\n").c_str(), stderr);
}

std::unique_ptr<detail::Run> start_or_resume(const Start& x0, const Options& options,
                                             std::size_t& digest) {
  detail::Problem problem(x0, options);
  // The objective may change the working directory.
  if (!options.checkpoint.empty())
    problem.options.checkpoint = std::filesystem::absolute(options.checkpoint);
  if (options.checkpoint.empty() || !std::filesystem::exists(options.checkpoint)) {
    return detail::make_run(std::move(problem));
  }
  const std::string bytes = detail::read_file(options.checkpoint, detail::checkpoint_signature);
  digest = detail::CheckpointKeeper::digest_of(bytes);
  return detail::loading_checkpoint(detail::to_utf8(options.checkpoint),
                                    "; to start afresh, delete it or choose another path", [&] {
                                      return detail::resume(bytes, std::move(problem),
                                                            options.seed.has_value(),
                                                            detail::make_run);
                                    });
}

/// Asks for the seed only if the function takes one.
template <class Function, class Seed>
auto call(const Function& function, std::span<const double> x, const Seed& seed) {
  if constexpr (std::is_same_v<Function, SeededSimulation>) {
    return function(x, seed());
  } else {
    return function(x);
  }
}

}  // namespace

Minimizer::Minimizer(const Start& x0, const Options& options)
    : optimizer_(start_or_resume(x0, options, file_digest_)),
      unverified_(options.verify && state().answer().leader().quality.exists()),
      warn_(print_warning) {
  if (file_digest_ == 0) optimizer_.add(options.known);
  state().drive();
}

void Minimizer::run(const Objective& objective, const Hook& after_generation) {
  run_each(objective, after_generation);
}

void Minimizer::run(const Simulation& simulation, const Hook& after_generation) {
  run_each(simulation, after_generation);
}

void Minimizer::run(const SeededSimulation& simulation, const Hook& after_generation) {
  run_each(simulation, after_generation);
}

template <class Function>
void Minimizer::run_each(const Function& function, const Hook& after_generation) {
  using Clock = std::chrono::steady_clock;
  const Options& options = state().problem().options;
  const int workers = detail::thread_count(options.workers);
  if (options.asynchronous) {
    const auto job = [&](const Trial& trial, std::span<double> constraints) {
      Outcome outcome{call(function, trial.x, [&] { return trial.seed; })};
      detail::call_constraints(options.constraints, trial.x, constraints);
      return outcome;
    };
    return run_on_threads(job, after_generation, workers);
  }
  const std::size_t n = optimizer_.dimension();
  const std::size_t m = optimizer_.constraint_count();
  std::vector<double> points;
  std::vector<double> constraints;
  std::mutex reporting;
  // What a point took in the last chunk of several. Starting threads for less than this much work
  // would slow the run down.
  constexpr std::chrono::duration<double> least_work = std::chrono::microseconds(50);
  std::chrono::duration<double> cost = least_work;
  const auto now = [&] { return workers > 1 ? Clock::now() : Clock::time_point(); };
  const auto evaluate = [&](Batch& batch) {
    const std::size_t chunk = std::max<std::size_t>(batch.chunk_size(), workers);
    std::atomic<bool> in_time = true;
    for (std::size_t first = 0; first < batch.size() && in_time; first += chunk) {
      const std::size_t count = std::min(chunk, batch.size() - first);
      points.resize(count * n);
      constraints.resize(count * m);
      batch.points(first, std::span(points));
      const int threads = cost * count < least_work ? 1 : workers;
      std::chrono::duration<double> work{};
      std::vector<std::thread::id> seen;
      detail::parallel_for(static_cast<Index>(count), threads, [&](Index i) {
        if (!in_time.load(std::memory_order_relaxed)) return;
        const auto x = std::span<const double>(points).subspan(i * n, n);
        const auto c = std::span(constraints).subspan(i * m, m);
        const Clock::time_point start = now();
        const auto value = call(function, x, [&] { return batch.seed(first + i); });
        detail::call_constraints(options.constraints, x, c);
        const Clock::duration taken = now() - start;
        const auto lock =
            threads > 1 ? std::unique_lock(reporting) : std::unique_lock<std::mutex>();
        work += taken;
        Circumstances how;
        if (threads > 1) {
          how = {.seconds = std::chrono::duration<double>(taken).count(),
                 .worker = std::ranges::find(seen, std::this_thread::get_id()) - seen.begin()};
          if (how.worker == std::ssize(seen)) seen.push_back(std::this_thread::get_id());
        }
        if (!batch.report(first + i, value, c, how)) in_time = false;
      });
      if (count > 1) cost = work / count;
    }
  };
  run_batches(evaluate, after_generation, workers);
}

void Minimizer::run(const BatchObjective& objective, const Hook& after_generation) {
  const std::size_t n = optimizer_.dimension();
  std::vector<double> points;
  std::vector<double> values;
  std::vector<double> constraints(optimizer_.constraint_count());
  const auto evaluate = [&](Batch& batch) {
    // What is left of the batch comes round again.
    const std::size_t count = batch.chunk_size();
    points.resize(count * n);
    values.assign(count, std::nan(""));
    batch.points(0, std::span(points));
    const MatrixView view{points.data(), count, n};
    objective(view, values);
    for (std::size_t i = 0; i < count; ++i) {
      detail::call_constraints(state().problem().options.constraints, view[i], constraints);
      batch.report(i, values[i], constraints);
    }
  };
  run_batches(evaluate, after_generation);
}

void Minimizer::run_batches(const Evaluator& evaluate, const Hook& after_generation,
                            std::optional<int> workers) {
  detail::require(workers.value_or(1) >= 1, "workers", workers.value_or(1), "at least 1");
  state().expect_workers(workers.value_or(0), workers.value_or(1));
  state().trials().forget();
  keep_checkpoint(evaluate, [&] { loop(evaluate, after_generation); });
}

void Minimizer::keep_checkpoint(const Evaluator& verifier, const std::function<void()>& body) {
  if (state().problem().options.checkpoint.empty()) {
    state().drive();
    return body();
  }
  detail::CheckpointKeeper keeper(state(), file_digest_, warn_);
  // Before any save, so that the file of another problem is left alone.
  if (unverified_) verify(verifier);
  if (unverified_) return;  // The time was up.
  state().drive();
  keeper.begin();
  keeper_ = &keeper;
  const AtExit forget([&] { keeper_ = nullptr; });
  try {
    body();
  } catch (...) {
    try {
      keeper.finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // The first exception is the one to report, and the last good file is still there.
    }
    throw;
  }
  keeper.finish();
}

double Minimizer::seconds_left() {
  state().check_time();
  return state().problem().options.max_time.value_or(HUGE_VAL) - state().budget().elapsed();
}

std::unique_lock<std::recursive_mutex> Minimizer::guard() const {
  return keeper_ != nullptr ? std::unique_lock(state().guard())
                            : std::unique_lock<std::recursive_mutex>();
}

void Minimizer::offer(const Evaluator& evaluate, std::size_t first, std::size_t size) {
  Batch batch(*this, first, size);
  const AtExit close([&] { ++batches_over_; });
  state().log().start_clock();
  evaluate(batch);
}

void Minimizer::verify(const Evaluator& evaluate) {
  detail::Verification verification(state());
  verification_ = &verification;
  const AtExit forget([&] { verification_ = nullptr; });
  while (!verification.passed()) {
    const Index before = verification.evaluations();
    offer(evaluate, before, 1);
    if (verification.evaluations() > before) continue;
    if (state().check_time()) return;
    throw std::logic_error(no_value_reported);
  }
  unverified_ = false;
}

void Minimizer::loop(const Evaluator& evaluate, const Hook& after_generation) {
  detail::Run& run = state();
  std::unique_lock busy = guard();
  while (const detail::Outcomes* work = run.next_work()) {
    if (!work->complete()) {
      Index first = 0;
      while (work->has(first)) ++first;
      Index end = first + 1;
      while (end < work->size() && !work->has(end)) ++end;
      const Index size = std::min(end - first, run.allowance());
      const Index before = work->recorded();
      busy = {};
      offer(evaluate, first, size);
      busy = guard();
      if (work->recorded() == before && !run.check_time())
        throw std::logic_error(no_value_reported);
    }
    if (work->complete() && run.finish_work()) call_back(after_generation);
  }
}

void Minimizer::note_value() {
  if (keeper_ != nullptr) keeper_->note_value();
  if (observer_) observer_();
}

void Minimizer::call_back(const Hook& after_generation) {
  const auto& callback = state().problem().options.callback;
  if ((after_generation && after_generation()) || (callback && callback(optimizer_.result())))
    state().stop_by_callback();
}

}  // namespace natevo
