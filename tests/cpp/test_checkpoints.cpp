// Saving, resuming, and files that are damaged or cannot be written.
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>

#include "checks.hpp"
#include "forgery.hpp"

namespace support {

TEST_CASE("a loaded optimiser goes on bit for bit") {
  const auto compare = [](const natevo::Start& x0, const natevo::Options& options,
                          const natevo::Distribution* family = nullptr) {
    natevo::Optimizer original(x0, options);
    advance(original, rastrigin, 20);
    // Between ask and tell.
    original.ask();
    natevo::Optimizer loaded = natevo::Optimizer::deserialize(original.serialize(), family);
    CHECK(loaded.asked());
    CHECK(advance(loaded, rastrigin, 20) == advance(original, rastrigin, 20));
    CHECK(same(loaded.result(), original.result()));
    CHECK(loaded.history().mean.data == original.history().mean.data);
  };
  for_each_method([&](natevo::Options options) {
    compare({3, 3, 3}, options);
    options.constraints = {{.function = {}, .high = 0.01}};
    compare(mixed_variables(), options);
    options.noisy = true;
    compare({3, 3, 3}, options);
  });
  compare({3, 3}, {.seed = 1, .dtype = natevo::Dtype::float32});
  const Logistic family(2);
  compare(family, {.seed = 1}, &family);
}

#ifndef _WIN32
TEST_CASE("minimize resumes in a new process, and a larger budget extends a run") {
  for_each_method([](natevo::Options options) {
    const Folder folder;
    options.max_evals = 2000;
    const natevo::Result expected = natevo::minimize(rastrigin, {3, 3}, options);
    options.checkpoint = folder / "run";
    options.max_evals = 1001;
    CHECK(in_child([&] { return natevo::minimize(rastrigin, {3, 3}, options).nfev == 1001; }));
    options.max_evals = 2000;
    int calls = 0;
    const auto counted = [&](Point x) { return ++calls, rastrigin(x); };
    CHECK(same(natevo::minimize(counted, {3, 3}, options), expected));
    // One call verifies the best point.
    CHECK(calls == 999 + 1);
  });
}

TEST_CASE("a process that dies loses no saved evaluation") {
  const Folder folder;
  natevo::Options options{.max_evals = 100, .seed = 1};
  const natevo::Result expected = natevo::minimize(sphere, {3, 3}, options);
  options.checkpoint = folder / "run";
  CHECK(in_child([&] {
    options.checkpoint_interval = 0;
    const auto fatal = [calls = 0](Point x) mutable {
      if (++calls == 11) _exit(0);
      return sphere(x);
    };
    natevo::minimize(fatal, {3, 3}, options);
    return false;
  }));
  CHECK(natevo::Optimizer::load(options.checkpoint).summary().nfev == 10);
  // As if it had died in the middle of a save.
  write(folder / "run.partial", std::string(100'000, 'x'));
  CHECK(same(natevo::minimize(sphere, {3, 3}, options), expected));
  CHECK(natevo::Optimizer::load(options.checkpoint).summary().nfev == 100);
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a save that fails leaves the last good file") {
  const Folder folder;
  const natevo::Optimizer optimizer({3, 3});
  optimizer.save(folder / "run");
  const std::string good = read(folder / "run");
  CHECK(in_child([&] {
    // Like a full disk, this makes a write fail part of the way through.
    const rlimit limit{100, 100};
    if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &limit) != 0)
      return false;
    try {
      optimizer.save(folder / "run");
    } catch (const std::filesystem::filesystem_error& error) {
      return error.code() == std::errc::file_too_large;
    }
    return false;
  }));
  CHECK(read(folder / "run") == good);
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a save keeps the file's permissions and the links to it") {
  namespace fs = std::filesystem;
  const Folder folder;
  fs::create_symlink("run", folder / "link");
  natevo::Optimizer({3, 3}).save(folder / "link");
  fs::permissions(folder / "run", fs::perms::owner_read | fs::perms::owner_write);
  natevo::Optimizer({3, 3, 3}).save(folder / "link");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "run").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(natevo::Optimizer::load(folder / "run").dimension() == 3);
}
#endif

TEST_CASE("a bad path shows before any evaluation") {
  const Folder folder;
  int calls = 0;
  for (const std::filesystem::path& path : {folder / "missing/run", folder.path()}) {
    CHECK_ERROR(
        std::filesystem::filesystem_error, "checkpoint",
        natevo::minimize([&](Point /*x*/) { return ++calls; }, {3, 3}, {.checkpoint = path}));
  }
  CHECK(calls == 0);
}

TEST_CASE("a damaged, newer or foreign file is refused and left alone") {
  const Folder folder;
  const natevo::Options options{.max_evals = 20, .seed = 1, .checkpoint = folder / "run"};
  natevo::minimize(sphere, {3, 3}, options);
  const std::string good = read(options.checkpoint);
  const auto refused = [&](const std::string& bytes, const char* reason,
                           const Vector& x0 = {3, 3}) {
    write(options.checkpoint, bytes);
    CHECK_ERROR(natevo::CheckpointError, reason, natevo::minimize(sphere, x0, options));
    CHECK(read(options.checkpoint) == bytes);
  };
  refused("", "empty");
  refused("x,y\n1,2\n", "not a natevo checkpoint");
  refused(good.substr(0, good.size() / 2), "checksum");
  refused(std::string(good).replace(100, 2, "??"), "checksum");
  refused(std::string(good).replace(header_size - 4, 1, "c"), "version 99");
  refused(good, "another problem, with a different x0", {3, 4});
}

TEST_CASE("a search on a distribution needs its family to load") {
  const std::string bytes = natevo::Optimizer(Logistic(2)).serialize();
  const Logistic other(3);
  CHECK_ERROR(natevo::CheckpointError, "4 parameters", natevo::Optimizer::deserialize(bytes));
  CHECK_ERROR(natevo::CheckpointError, "with 6", natevo::Optimizer::deserialize(bytes, &other));
}

TEST_CASE("a checkpoint with any one field forged is refused or runs" *
          doctest::test_suite("forgery")) {
  // The sanitizers are the judge here.
  std::size_t sample = 0;
  for (const std::string& body : sample_bodies()) {
    const Forgery genuine(body);
    REQUIRE(genuine.body() == body);
    REQUIRE(load_and_run(body));
    for (std::size_t i = 0; i < genuine.records.size(); ++i) {
      for (std::size_t alteration = 0; alteration < alteration_count; ++alteration) {
        CAPTURE(sample);
        CAPTURE(genuine.records[i].name);
        CAPTURE(alteration);
        Forgery forgery = genuine;
        alter(forgery.records[i], alteration, sample);
        CHECK_NOTHROW(load_and_run(forgery.body()));
      }
    }
    ++sample;
  }
}

}  // namespace support
