// The loop of minimize for workers that do not wait for each other.
#include <condition_variable>

#include "api/checkpoint_keeper.hpp"
#include "natevo/minimize.hpp"
#include "shared/errors.hpp"
#include "shared/parallel.hpp"

namespace natevo {

Queue::Queue(Minimizer& owner, const std::function<bool()>& after_generation, Batch* verification)
    : owner_(&owner), after_generation_(&after_generation), verification_(verification) {
  if (verification != nullptr) {
    again_ = {verification_id};
    return;
  }
  const auto guard = owner_->guard();
  detail::Trials& trials = owner_->state().trials();
  // The budget may have been lowered since they went out.
  while (std::ssize(trials.pending()) > owner_->state().allowance())
    trials.cancel(trials.pending().back().id);
  for (const detail::Ticket& ticket : trials.pending()) again_.push_back(ticket.id);
  std::ranges::reverse(again_);
}

bool Queue::over() const {
  if (verification_ != nullptr) return reported_ > 0 || !verification_->in_time();
  const auto guard = owner_->guard();
  return !owner_->state().trials().wanted();
}

std::optional<Trial> Queue::take() {
  if (verification_ != nullptr) {
    if (again_.empty()) return std::nullopt;
    again_.clear();
    Trial trial{verification_id, std::vector<double>(owner_->optimizer().dimension()),
                owner_->state().problem().options.pass_seed ? verification_->seed(0) : 1};
    verification_->points(0, std::span(trial.x));
    return trial;
  }
  const auto guard = owner_->guard();
  detail::Trials& trials = owner_->state().trials();
  const detail::Ticket* ticket = nullptr;
  if (again_.empty()) {
    ticket = trials.suggest();
  } else if (trials.wanted()) {
    ticket = &trials.find(again_.back());
    again_.pop_back();
  }
  if (ticket == nullptr) return std::nullopt;
  return Trial{ticket->id, ticket->x, static_cast<std::uint32_t>(ticket->seed)};
}

void Queue::expect_workers(int workers) {
  detail::require(workers >= 1, "workers", workers, "at least 1");
  const auto guard = owner_->guard();
  if (verification_ == nullptr) owner_->state().trials().serve(workers);
}

void Queue::report(std::int64_t id, const Outcome& outcome, std::span<const double> constraints,
                   const Circumstances& circumstances) {
  if (verification_ != nullptr) {
    detail::require(id == verification_id, "id", id, "that of a trial that is out");
    verification_->report(0, outcome, constraints);
    ++reported_;
    return;
  }
  const auto guard = owner_->guard();
  detail::require(constraints.size() == owner_->optimizer().constraint_count(),
                  "the number of constraint values", constraints.size(), "the same at every point");
  const bool stepped =
      owner_->state().trials().observe(id, outcome, constraints, {}, circumstances);
  ++reported_;
  owner_->note_value();
  if (stepped) owner_->call_back(*after_generation_);
}

void Minimizer::run_trials(const Dispatcher& dispatch, const Hook& after_generation, int workers) {
  detail::require(workers >= 1, "workers", workers, "at least 1");
  const auto verify_point = [&](Batch& batch) {
    Queue queue(*this, after_generation, &batch);
    dispatch(queue);
  };
  keep_checkpoint(verify_point, [&] {
    {
      const auto busy = guard();
      state().trials().serve(workers);
    }
    for (bool over = false; !over;) {
      Queue queue(*this, after_generation, nullptr);
      if (!queue.over()) dispatch(queue);
      over = queue.over();
      if (!over && queue.reported_ == 0) throw std::logic_error("the dispatcher reported no value");
    }
  });
}

void Minimizer::run_on_threads(const Job& job, const Hook& after_generation, int workers) {
  const auto dispatch = [&](Queue& queue) {
    std::mutex mutex;
    std::condition_variable changed;
    bool left = false;
    const auto work = [&](std::unique_lock<std::mutex>& lock, detail::Index worker) {
      std::vector<double> constraints(optimizer_.constraint_count());
      while (!left && !queue.over()) {
        const std::optional<Trial> trial = queue.take();
        if (!trial) {
          changed.wait(lock);
          continue;
        }
        lock.unlock();
        const double start = detail::steady_seconds();
        const Outcome outcome = job(*trial, constraints);
        const double end = detail::steady_seconds();
        lock.lock();
        queue.report(trial->id, outcome, constraints,
                     {end - start, detail::steady_seconds() - end, worker});
        changed.notify_all();
      }
    };
    detail::parallel_for(workers, workers, [&](detail::Index worker) {
      std::unique_lock lock(mutex);
      const auto leave = [&] {
        if (!lock) lock.lock();
        left = true;
        changed.notify_all();
      };
      try {
        work(lock, worker);
      } catch (...) {
        leave();
        throw;
      }
      leave();
    });
  };
  run_trials(dispatch, after_generation, workers);
}

}  // namespace natevo
