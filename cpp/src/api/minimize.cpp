#include "natevo/minimize.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "api/checkpoint_file.hpp"
#include "api/rows.hpp"
#include "checkpoint/records.hpp"
#include "platform/files.hpp"
#include "platform/threads.hpp"
#include "run/saving.hpp"
#include "shared/parallel.hpp"

namespace natevo {
namespace {

using detail::Index;

std::unique_ptr<detail::Run> start_or_resume(const Start& x0, const Options& options) {
  detail::Problem problem(x0, options);
  if (options.checkpoint.empty() || !std::filesystem::exists(options.checkpoint)) {
    return std::make_unique<detail::Run>(std::move(problem));
  }
  const std::string bytes = detail::read_file(options.checkpoint, detail::checkpoint_signature);
  return detail::loading_checkpoint(
      options.checkpoint.string(), "; to start afresh, delete it or choose another path",
      [&] { return detail::resume(bytes, std::move(problem), options.seed.has_value()); });
}

template <class Function>
Result solve(const Function& objective, const Start& x0, const Options& options) {
  Minimizer minimizer(x0, options);
  minimizer.run(objective);
  return minimizer.optimizer().result();
}

}  // namespace

Result minimize(const Objective& objective, const Start& x0, const Options& options) {
  return solve(objective, x0, options);
}

Result minimize(const BatchObjective& objective, const Start& x0, const Options& options) {
  return solve(objective, x0, options);
}

Result maximize(const Objective& objective, const Start& x0, Options options) {
  options.maximize = true;
  return solve(objective, x0, options);
}

Result maximize(const BatchObjective& objective, const Start& x0, Options options) {
  options.maximize = true;
  return solve(objective, x0, options);
}

std::size_t Batch::chunk_size() const {
  constexpr std::size_t most_bytes = std::size_t{32} << 20U;
  const detail::Problem& problem = owner_->state().problem();
  const std::size_t rows = most_bytes / (problem.x0.size() * (problem.single_precision() ? 4 : 8));
  // Whole mirrored pairs share their draws.
  return std::clamp<std::size_t>(rows - rows % 2, 1, size_);
}

std::optional<std::size_t> Batch::generation_row() const {
  return owner_->state().ledger().has_extra() ? std::nullopt : std::optional(first_);
}

void Batch::points(std::size_t first, std::span<double> out) const {
  const Index count =
      detail::checked_rows(first, out.size(), owner_->optimizer().dimension(), size_);
  owner_->state().work_points(static_cast<Index>(first_ + first), count, out.data());
}

void Batch::points(std::size_t first, std::span<float> out) const {
  const Index count =
      detail::checked_rows(first, out.size(), owner_->optimizer().dimension(), size_);
  owner_->state().work_points(static_cast<Index>(first_ + first), count, out.data());
}

bool Batch::report(std::size_t row, double value, std::span<const double> constraints) {
  detail::require(row < size_, "row", row, "within the batch");
  detail::require(constraints.size() == owner_->optimizer().constraint_count(),
                  "the number of constraint values", constraints.size(), "the same at every point");
  owner_->state().record(static_cast<Index>(first_ + row), value, constraints);
  owner_->save_if_due();
  if (owner_->observer_) owner_->observer_();
  return !owner_->state().check_time();
}

Minimizer::Minimizer(const Start& x0, const Options& options)
    : optimizer_(start_or_resume(x0, options)) {
  state().drive();
}

void Minimizer::run(const Objective& objective, const Hook& after_generation) {
  const Options& options = state().problem().options;
  const int workers = detail::thread_count(options.workers);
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
      detail::parallel_for(static_cast<Index>(count), threads, [&](Index i) {
        if (!in_time.load(std::memory_order_relaxed)) return;
        const auto x = std::span<const double>(points).subspan(i * n, n);
        const auto c = std::span(constraints).subspan(i * m, m);
        const Clock::time_point start = now();
        const double value = objective(x);
        detail::call_constraints(options.constraints, x, c);
        const Clock::duration taken = now() - start;
        const auto lock =
            threads > 1 ? std::unique_lock(reporting) : std::unique_lock<std::mutex>();
        work += taken;
        if (!batch.report(first + i, value, c)) in_time = false;
      });
      if (count > 1) cost = work / count;
    }
  };
  run_batches(evaluate, after_generation);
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

void Minimizer::run_batches(const Evaluator& evaluate, const Hook& after_generation) {
  // Saving first shows a bad path before any work is done.
  save();
  try {
    loop(evaluate, after_generation);
  } catch (...) {
    try {
      save();
    } catch (const std::filesystem::filesystem_error&) {  // NOLINT(bugprone-empty-catch)
      // The first exception is the one to report, and the last good file is still there.
    }
    throw;
  }
  save();
}

void Minimizer::loop(const Evaluator& evaluate, const Hook& after_generation) {
  detail::Run& run = state();
  while (const detail::Outcomes* work = run.next_work()) {
    if (!work->complete()) {
      Index first = 0;
      while (work->has(first)) ++first;
      Index end = first + 1;
      while (end < work->size() && !work->has(end)) ++end;
      Batch batch(*this, first, std::min(end - first, run.allowance()));
      const Index before = work->recorded();
      evaluate(batch);
      if (work->recorded() == before) throw std::logic_error("the evaluator reported no value");
    }
    if (!work->complete()) continue;
    const bool generation = !run.ledger().has_extra();
    run.finish_work();
    if (!generation) continue;
    const auto& callback = run.problem().options.callback;
    if ((after_generation && after_generation()) || (callback && callback(optimizer_.result())))
      run.stop_by_callback();
  }
}

void Minimizer::save() {
  const Options& options = state().problem().options;
  if (options.checkpoint.empty()) return;
  const Clock::time_point start = Clock::now();
  optimizer_.save(options.checkpoint);
  const Clock::time_point end = Clock::now();
  const double seconds = options.checkpoint_interval.value_or(
      std::max(1.0, 50 * std::chrono::duration<double>(end - start).count()));
  next_save_ = end + std::chrono::duration_cast<Clock::duration>(
                         std::chrono::duration<double>(std::min(seconds, 1e9)));
}

void Minimizer::save_if_due() {
  if (next_save_ != Clock::time_point::max() && Clock::now() >= next_save_) save();
}

}  // namespace natevo
