// Everything that uses more than one thread. CI runs this suite under ThreadSanitizer too.
#include <atomic>
#include <future>
#include <thread>

#include "checks.hpp"

namespace support {
TEST_SUITE("threads") {
  TEST_CASE("the result does not depend on the number of workers") {
    for_each_method([](natevo::Options options) {
      options.max_evals = 101;
      options.popsize = 12;
      options.constraints = {{.function = [](Point x) { return x[0]; }, .low = 2}};
      const natevo::Result serial = natevo::minimize(sphere, {3, 3, 3}, options);
      for (const int workers : {3, -1}) {
        options.workers = workers;
        CHECK(same(natevo::minimize(sphere, {3, 3, 3}, options), serial));
      }
    });
  }

  TEST_CASE("workers get the seeds of a serial run") {
    const auto simulation = [](Point x, std::uint32_t seed) {
      return natevo::Outcome{sphere(x) + seed % 100};
    };
    natevo::Options options{.max_evals = 200, .popsize = 8, .seed = 1};
    const natevo::Result serial = natevo::minimize(simulation, {3, 3}, options);
    CHECK(serial.fun_error > 1);
    options.workers = 3;
    CHECK(same(natevo::minimize(simulation, {3, 3}, options), serial));
    CHECK_THROWS_AS(natevo::Minimizer({3, 3}).run(simulation), std::logic_error);
  }

  TEST_CASE("the log has what every worker did, and can be read while the run goes on") {
    std::vector<std::future<bool>> readers;
    natevo::Options options{.max_evals = 100, .popsize = 8, .seed = 1, .workers = 3};
    options.callback = [&](const natevo::Result& result) {
      readers.push_back(std::async(std::launch::async, [log = result.evaluations] {
        for (std::size_t i = 0; i < log.size(); ++i) {
          const bool fails = log.x[i][0] > 3;
          if (log.failure(i) != (fails ? "the value is NaN" : "") || log.worker[i] > 2 ||
              (!fails && log.outcome(i).value != sphere(log.x[i])))
            return false;
        }
        return log.missing == 0;
      }));
      return false;
    };
    const auto objective = [](Point x) { return x[0] > 3 ? std::nan("") : sphere(x); };
    CHECK(natevo::minimize(objective, {3, 3}, options).evaluations.size() == 100);
    for (std::future<bool>& reader : readers) CHECK(reader.get());
  }

  TEST_CASE("workers call the objective at the same time") {
    // After x0, the next call does not return until another has begun.
    // std::latch would do, but GCC 12's can miss its wake-up on Windows.
    std::atomic<int> calls = 0;
    const auto objective = [&](Point x) {
      const int call = ++calls;
      while (call == 2 && calls < 3) std::this_thread::yield();
      return sphere(x);
    };
    const natevo::Options options{.method = "xnes", .max_evals = 20, .seed = 1, .workers = 2};
    CHECK(natevo::minimize(objective, {3, 3}, options).nfev == calls);
  }

  TEST_CASE("the result does not depend on the number of threads") {
    // Large enough that the library does start threads.
    const auto compare = [](natevo::Options options, std::size_t dimension, std::int64_t popsize) {
      options.popsize = popsize;
      options.bounds = {{0, 4}};
      natevo::Optimizer serial(Vector(dimension, 3.0), options);
      options.threads = 3;
      natevo::Optimizer threaded(Vector(dimension, 3.0), options);
      CHECK(advance(threaded, sphere, 2) == advance(serial, sphere, 2));
      CHECK(threaded.mean() == serial.mean());
    };
    for_each_method([&](const natevo::Options& options) { compare(options, 40'001, 10); },
                    float32_methods());
    for_each_method([&](const natevo::Options& options) { compare(options, 301, 48); },
                    {"xnes", "fmnes"});
    for_each_method([&](const natevo::Options& options) { compare(options, 17, 200); });
  }

  TEST_CASE("an exception in a worker reaches the caller and loses no value") {
    natevo::Options options{.max_evals = 200, .popsize = 6, .seed = 1};
    const natevo::Result expected = natevo::minimize(sphere, {3, 3}, options);
    options.workers = 3;
    std::atomic<int> calls = 0;
    const auto fragile = [&](Point x) {
      if (++calls == 7) throw std::domain_error("call 7");
      return sphere(x);
    };
    natevo::Minimizer minimizer({3, 3}, options);
    CHECK_ERROR(std::domain_error, "call 7", minimizer.run(fragile));
    CHECK(minimizer.optimizer().summary().nfev == calls - 1);
    minimizer.run(sphere);
    CHECK(same(minimizer.optimizer().result(), expected));
  }

  TEST_CASE("checkpoints are saved while workers evaluate") {
    const Folder folder;
    const natevo::Result result = natevo::minimize(sphere, {3, 3},
                                                   {.max_evals = 20,
                                                    .seed = 1,
                                                    .workers = 3,
                                                    .checkpoint = folder / "run",
                                                    .checkpoint_interval = 0});
    CHECK(natevo::Optimizer::load(folder / "run").result().x == result.x);
  }

  TEST_CASE("separate optimisers share nothing") {
    for_each_method([](natevo::Options options) {
      options.max_evals = 200;
      const auto run = [&] { return natevo::minimize(sphere, Vector(9, 3.0), options); };
      std::future<natevo::Result> other = std::async(std::launch::async, run);
      const natevo::Result mine = run();
      CHECK(same(mine, other.get()));
    });
  }

  TEST_CASE("two writers of one file never leave a mixture") {
    const Folder folder;
    const auto save_and_load = [&](std::size_t dimension) {
      const natevo::Optimizer optimizer(Vector(dimension, 3.0), {.method = "snes"});
      for (int i = 0; i < 15; ++i) {
        optimizer.save(folder / "run");
        natevo::Optimizer::load(folder / "run");
      }
    };
    std::future<void> other = std::async(std::launch::async, save_and_load, 2);
    CHECK_NOTHROW(save_and_load(500));
    CHECK_NOTHROW(other.get());
    CHECK(folder.file_count() == 1);
  }

#ifndef _WIN32
  TEST_CASE("a forked process can use threads after its parent did") {
    const natevo::Options options{.max_evals = 30, .seed = 1, .threads = 2, .workers = 2};
    const natevo::Result parent = natevo::minimize(sphere, {3, 3}, options);
    CHECK(in_child([&] { return same(natevo::minimize(sphere, {3, 3}, options), parent); }));
  }
#endif
}
}  // namespace support
