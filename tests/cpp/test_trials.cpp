// Single points: suggest and observe, known evaluations, and the asynchronous loop.
#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "checks.hpp"

namespace support {
namespace {

/// Workers that finish in the order in which they began.
natevo::Minimizer::Dispatcher in_turn(std::size_t workers, const natevo::Objective& objective) {
  return [=](natevo::Queue& queue) {
    std::deque<natevo::Trial> running;
    while (!queue.over()) {
      while (running.size() < workers) {
        std::optional<natevo::Trial> trial = queue.take();
        if (!trial) break;
        running.push_back(*trial);
      }
      REQUIRE(!running.empty());
      queue.report(running.front().id, {objective(running.front().x)});
      running.pop_front();
    }
  };
}

}  // namespace

TEST_CASE("trials come back in any order, across a save") {
  natevo::Optimizer first({3, 3, 3}, {.target = 1e-8, .seed = 1});
  for (int i = 0; i < 20; ++i) first.suggest();
  first.cancel(7);
  natevo::Optimizer optimizer = natevo::Optimizer::deserialize(first.serialize());
  CHECK(optimizer.pending().size() == 19);
  CHECK_THROWS_AS(optimizer.observe(7, 0.0), std::invalid_argument);
  CHECK_THROWS_AS(optimizer.cancel(20), std::invalid_argument);
  for (std::size_t turn = 0; turn < 5000 && !optimizer.stop(); ++turn) {
    const natevo::Trial trial = optimizer.pending()[turn * turn % 19];
    optimizer.observe(trial.id, sphere(trial.x));
    optimizer.suggest();
  }
  CHECK(optimizer.stop() == natevo::Status::target);
}

TEST_CASE("known evaluations give the start, and are not counted") {
  natevo::Known known{natevo::Matrix(3, 2), {{0.5}, {-1.0}, {not_a_number}}};
  known.points.data = {1.5, 1.5, 9, 9, 1, 1};
  const natevo::Options options{.bounds = {{-5, 5}}, .known = known, .target = 0.6};
  const natevo::Result result = natevo::minimize(sphere, {-4, -4}, options);
  CHECK(result.nfev == 0);
  CHECK(result.x == Vector{1.5, 1.5});
  known.outcomes.pop_back();
  CHECK_THROWS_AS(natevo::Optimizer({0, 0}, {.known = known}), std::invalid_argument);
}

TEST_CASE("a dispatcher of one worker gives the serial run") {
  for_each_method([](natevo::Options options) {
    options.max_evals = 101;
    natevo::Minimizer minimizer({3, 3, 3}, options);
    minimizer.run_trials(in_turn(1, sphere), {}, 1);
    CHECK(minimizer.optimizer().result().x == natevo::minimize(sphere, {3, 3, 3}, options).x);
  });
}

TEST_CASE("a dispatcher must report something") {
  natevo::Minimizer minimizer({3, 3});
  CHECK_THROWS_AS(minimizer.run_trials([](natevo::Queue&) {}, {}, 2), std::logic_error);
}

TEST_SUITE("threads") {
  TEST_CASE("threads share suggest and observe") {
    natevo::Optimizer optimizer({3, 3, 3}, {.seed = 1});
    const auto work = [&] {
      for (int i = 0; i < 200; ++i) {
        const natevo::Trial trial = optimizer.suggest();
        optimizer.observe(trial.id, sphere(trial.x));
        optimizer.stop();
      }
    };
    std::future<void> other = std::async(std::launch::async, work);
    work();
    other.get();
    CHECK(optimizer.result().nfev == 400);
  }

  TEST_CASE("asynchronous workers spend the budget exactly, and pass a stalled one") {
    for_each_method([](natevo::Options options) {
      std::atomic<int> calls = 0;
      const auto objective = [&](Point x) {
        const int call = ++calls;
        while (call == 2 && calls < 150) std::this_thread::yield();
        return rastrigin(x);
      };
      options.max_evals = 203;
      options.workers = 4;
      options.asynchronous = true;
      const natevo::Result result = natevo::minimize(objective, {3.3, 3, 3}, options);
      CHECK(result.nfev == 203);
      CHECK(calls == 203);
      CHECK(result.fun == rastrigin(result.x));
    });
  }

  TEST_CASE("an exception ends all asynchronous workers") {
    std::atomic<int> calls = 0;
    const auto objective = [&](Point x) {
      if (++calls == 30) throw std::runtime_error("broken");
      return sphere(x);
    };
    natevo::Minimizer minimizer({3, 3, 3}, {.workers = 4, .asynchronous = true});
    CHECK_THROWS_AS(minimizer.run(objective), std::runtime_error);
    minimizer.run(objective);
    CHECK(minimizer.optimizer().result().success);
  }
}

}  // namespace support
