// The checkpoint of minimize: when it is saved, whose it is, and a disk that misbehaves.
#ifdef __linux__
#include <sched.h>
#include <sys/stat.h>
#endif

#include <atomic>
#include <cerrno>
#include <thread>

#include "checks.hpp"

namespace support {
namespace {

std::int64_t saved_evaluations(const std::filesystem::path& path) {
  return natevo::Optimizer::load(path).summary().nfev;
}

/// Gives up after much longer than any machine needs.
bool comes_true(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 3000 && !condition(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return condition();
}

}  // namespace

#ifdef __linux__
namespace {
/// The next calls of fsync fail with this code.
std::atomic<int> sync_error = 0, syncs_to_fail = 0, folders_synced = 0;
}  // namespace

// Takes the place of the C library's, for natevo too.
extern "C" int fsync(int file) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  struct stat status{};
  if (::fstat(file, &status) == 0 && S_ISDIR(status.st_mode)) ++folders_synced;
  if (syncs_to_fail == 0) return ::fdatasync(file);
  --syncs_to_fail;
  errno = sync_error;
  return -1;
}

TEST_CASE("a save is flushed with its folder, as far as the file system can") {
  const Folder folder;
  for (const int code : {EINTR, EINVAL}) {
    sync_error = code;
    syncs_to_fail = 1;
    folders_synced = 0;
    CHECK_NOTHROW(natevo::Optimizer({3, 3}).save(folder / "run"));
    CHECK(folders_synced == 1);
  }
}

TEST_CASE("a run outlives saves that fail" * doctest::test_suite("threads")) {
  const Folder folder;
  natevo::Minimizer minimizer(
      {3, 3}, {.max_evals = 30, .checkpoint = folder / "run", .checkpoint_interval = 0});
  std::vector<std::string> warnings;
  minimizer.on_warning([&](const std::string& warning) { warnings.push_back(warning); });
  sync_error = ENOSPC;
  int calls = 0;
  minimizer.run([&](Point x) {
    if (++calls == 10) syncs_to_fail = 2;
    if (calls == 11) CHECK(comes_true([&] { return saved_evaluations(folder / "run") == 10; }));
    if (calls == 30) syncs_to_fail = 1000;
    return sphere(x);
  });
  syncs_to_fail = 0;
  CHECK(minimizer.optimizer().summary().nfev == 30);
  CHECK(saved_evaluations(folder / "run") == 29);
  REQUIRE(warnings.size() == 3);
  CHECK(warnings[0].ends_with("until a later save works."));
  CHECK(warnings[2].ends_with("without the end of the run."));
}

TEST_CASE("all cores are those that the process may use") {
  CHECK(in_child([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    std::atomic<int> others = 0;
    const auto objective = [&, caller = std::this_thread::get_id()](Point x) {
      if (std::this_thread::get_id() != caller) ++others;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return sphere(x);
    };
    if (sched_setaffinity(0, sizeof one, &one) != 0) return false;
    natevo::minimize(objective, {3, 3}, {.max_evals = 30, .popsize = 10, .workers = -1});
    return others == 0;
  }));
}
#endif

TEST_CASE("values are saved while the run waits for others" * doctest::test_suite("threads")) {
  for_each_method([](natevo::Options options) {
    const Folder folder;
    options.max_evals = 60;
    options.popsize = 6;
    const natevo::Result expected = natevo::minimize(sphere, {3, 3}, options);
    options.checkpoint = folder / "run";
    options.checkpoint_interval = 0.02;
    natevo::Minimizer minimizer({3, 3}, options);
    std::int64_t reported = 0;
    minimizer.run_batches([&](natevo::Batch& batch) {
      Vector x(2);
      batch.points(0, std::span(x));
      batch.report(0, sphere(x));
      ++reported;
      if (reported != 4 && reported != 50) return;
      CHECK(comes_true([&] {
        // An evaluator may copy the optimiser at any time.
        return natevo::Optimizer::deserialize(minimizer.optimizer().serialize()).summary().nfev ==
               saved_evaluations(options.checkpoint);
      }));
    });
    CHECK(same(minimizer.optimizer().result(), expected));
  });
}

#ifndef _WIN32
TEST_CASE("a relative path stays where it was at the start") {
  const Folder folder;
  std::filesystem::create_directory(folder / "case");
  CHECK(in_child([&] {
    std::filesystem::current_path(folder.path());
    const auto wandering = [&](Point x) {
      std::filesystem::current_path(folder / "case");
      return sphere(x);
    };
    return natevo::minimize(wandering, {3, 3}, {.max_evals = 20, .checkpoint = "run"}).nfev == 20;
  }));
  CHECK(saved_evaluations(folder / "run") == 20);
}
#endif

TEST_CASE("another objective or constraint cannot take over a checkpoint") {
  const Folder folder;
  natevo::Options options{.max_evals = 50, .seed = 1, .checkpoint = folder / "run"};
  options.constraints = {{.function = [](Point x) { return x[0] + 9; }}};
  natevo::minimize(sphere, {3, 3}, options);
  const std::string before = read(options.checkpoint);
  options.max_evals = 60;
  CHECK_ERROR(natevo::CheckpointError, "the objective was",
              natevo::minimize(rastrigin, {3, 3}, options));
  options.constraints[0].function = [](Point x) { return x[0] + 10; };
  CHECK_ERROR(natevo::CheckpointError, "constraint 0 was",
              natevo::minimize(sphere, {3, 3}, options));
  CHECK(read(options.checkpoint) == before);
  options.verify = false;
  CHECK(natevo::minimize(sphere, {3, 3}, options).nfev == 60);
}

TEST_CASE("two runs cannot share a checkpoint") {
  const Folder folder;
  const natevo::Options options{.max_evals = 20, .seed = 1, .checkpoint = folder / "run"};
  natevo::Minimizer overtaken({3, 3}, options);
  natevo::Minimizer({3, 3}, options).run(sphere, [&] {
    CHECK_ERROR(natevo::CheckpointError, "is using it", natevo::minimize(sphere, {3, 3}, options));
    return true;
  });
  CHECK_ERROR(natevo::CheckpointError, "has written it", overtaken.run(sphere));
  CHECK(natevo::minimize(sphere, {3, 3}, options).nfev == 20);
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a batch takes each row once, and none after its evaluator has returned") {
  const natevo::Options options{.max_evals = 30, .popsize = 4, .seed = 1};
  natevo::Minimizer minimizer({3, 3}, options);
  std::optional<natevo::Batch> earlier;
  Vector x(2);
  minimizer.run_batches([&](natevo::Batch& batch) {
    if (earlier) CHECK_ERROR(std::logic_error, "is over", earlier->report(0, -1));
    batch.points(0, std::span(x));
    batch.report(0, sphere(x));
    CHECK_ERROR(std::logic_error, "already", batch.report(0, -1));
    earlier = batch;
  });
  CHECK_ERROR(std::logic_error, "is over", earlier->report(0, -1));
  CHECK_ERROR(std::logic_error, "is over", earlier->points(0, std::span(x)));
  CHECK(same(minimizer.optimizer().result(), natevo::minimize(sphere, {3, 3}, options)));
}

TEST_CASE("a minimizer goes on after its hook has stopped it") {
  for_each_method([](natevo::Options options) {
    options.max_evals = 200;
    natevo::Minimizer minimizer({3, 3}, options);
    minimizer.run(sphere, [] { return true; });
    CHECK(minimizer.optimizer().stop() == natevo::Status::callback);
    minimizer.run(sphere);
    CHECK(same(minimizer.optimizer().result(), natevo::minimize(sphere, {3, 3}, options)));
  });
}

}  // namespace support
