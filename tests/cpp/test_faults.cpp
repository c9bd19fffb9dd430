// Mishaps that a run must survive, for every method.
#include <cfenv>
#include <csignal>

#include "checks.hpp"

namespace support {

TEST_CASE("failed evaluations are counted and never win") {
  for_each_method([](natevo::Options options) {
    options.target = 1e-6;
    options.sigma0 = 1;
    for (const double failure : {not_a_number, infinity}) {
      std::int64_t failures = 0;
      const auto objective = [&](Point x) { return x[0] < 0 ? (++failures, failure) : sphere(x); };
      const natevo::Result result = natevo::minimize(objective, {-0.1, 2, 2}, options);
      CHECK(result.success);
      CHECK(result.failed_evals == failures);
      CHECK(result.fun == sphere(result.x));
    }
  });
}

TEST_CASE("nothing but failures stops early, without a best point") {
  for_each_method([](natevo::Options options) {
    options.max_evals = 1'000'000;
    const auto forgetful = [](natevo::MatrixView /*points*/, std::span<double> /*values*/) {};
    for (const natevo::Result& result :
         {natevo::minimize([](Point /*x*/) { return not_a_number; }, {0, 0}, options),
          natevo::minimize([](Point /*x*/) { return infinity; }, {0, 0}, options),
          natevo::minimize(forgetful, {0, 0}, options)}) {
      CHECK(result.status == natevo::Status::no_finite_value);
      CHECK_FALSE(result.success);
      CHECK(result.x.empty());
      CHECK(result.nfev < 5000);
    }
  });
}

TEST_CASE("an exception from the objective passes through, and the run can go on") {
  struct Mine : std::exception {};
  for_each_method([](natevo::Options options) {
    options.max_evals = 150;
    Vector values;
    const auto fragile = [&](Point x) {
      if (values.size() == 6) throw Mine();
      return values.emplace_back(sphere(x));
    };
    natevo::Minimizer minimizer({3, 3}, options);
    CHECK_THROWS_AS(minimizer.run(fragile), Mine);
    const natevo::Result partial = minimizer.optimizer().result();
    CHECK(partial.nfev == 6);
    CHECK(partial.fun == std::ranges::min(values));
    CHECK(partial.fun == sphere(partial.x));

    minimizer.run(sphere);
    CHECK(same(minimizer.optimizer().result(), natevo::minimize(sphere, {3, 3}, options)));
  });
}

TEST_CASE("changing x0 or the asked points does not change the run") {
  for_each_method([](const natevo::Options& options) {
    Vector x0{3, 3};
    natevo::Optimizer clean(x0, options);
    natevo::Optimizer careless(x0, options);
    x0 = {9, 9};
    natevo::Matrix points = careless.ask();
    const Vector values = evaluate(sphere, points);
    std::ranges::fill(points.data, 0.0);
    careless.tell(values);
    advance(clean, sphere, 1);
    CHECK(same(careless.result(), clean.result()));
  });
}

TEST_CASE("a constant objective stops as flat, and a staircase is descended") {
  for_each_method([](natevo::Options options) {
    const natevo::Result flat = natevo::minimize([](Point /*x*/) { return 1.0; }, {3, 3}, options);
    CHECK(flat.status == natevo::Status::flat);
    CHECK_FALSE(flat.success);
    options.target = 0;
    CHECK(natevo::minimize([](Point x) { return std::floor(sphere(x)); }, {9, 9}, options).success);
  });
}

TEST_CASE("the scale of the objective does not matter") {
  for_each_method([](natevo::Options options) {
    options.max_evals = 400;
    const natevo::Result plain = natevo::minimize(sphere, {3, 3}, options);
    for (const double factor : {0x1p-100, 0x1p100}) {
      const natevo::Result scaled =
          natevo::minimize([&](Point x) { return factor * sphere(x); }, {3, 3}, options);
      CHECK(scaled.x == plain.x);
      CHECK(scaled.nfev == plain.nfev);
    }
  });
}

TEST_CASE("the scale of the variables does not matter") {
  for_each_method([](natevo::Options options) {
    options.target = 1e-6;
    const auto uneven = [](Point x) { return sphere(Vector{x[0] * 1e9, x[1] * 1e-9}); };
    CHECK(natevo::minimize(uneven, {3e-9, 3e9}, options).success);
    // The target asks for nine digits here.
    const auto distant = [](Point x) { return sphere(Vector{x[0] - 1e8, x[1] - 1e8}) / 1e4; };
    CHECK(natevo::minimize(distant, {1.1e8, 0.9e8}, options).success);
    for (const double sigma0 : {1e-6, 1e6}) {
      CAPTURE(sigma0);
      options.sigma0 = sigma0;
      CHECK(natevo::minimize(sphere, {3, 3}, options).success);
    }
  });
}

TEST_CASE("an unbounded problem stops and says so") {
  for_each_method([](const natevo::Options& options) {
    bool finite = true;
    const auto slope = [&](Point x) {
      finite = finite && all_finite(x);
      return x[0] + x[1];
    };
    const auto pit = [](Point x) { return x[0] < 2 ? -infinity : sphere(x); };
    for (const natevo::Result& result :
         {natevo::minimize(slope, {0, 0}, options), natevo::minimize(pit, {3, 3}, options)}) {
      CHECK(result.status == natevo::Status::diverged);
      CHECK_FALSE(result.success);
      CHECK(all_finite(result.x));
    }
    CHECK(finite);
  });
}

TEST_CASE("ask and tell stay finite long after convergence" * doctest::test_suite("long")) {
  const auto run_on = [](const natevo::Options& options) {
    natevo::Optimizer optimizer({3, 3}, options);
    CHECK(all_finite(advance(optimizer, sphere, 20'000)));
    CHECK(optimizer.summary().fun < 1e-8);
    CHECK(optimizer.history().best.size() <= natevo::History::capacity + 1);
  };
  for_each_method(run_on);
  for_each_method(
      [&](natevo::Options options) {
        options.dtype = natevo::Dtype::float32;
        run_on(options);
      },
      float32_methods());
}

TEST_CASE("extreme sizes work, or the error names a way out") {
  for_each_method([](natevo::Options options) {
    const std::vector<std::pair<std::size_t, std::optional<std::int64_t>>> sizes{
        {1, {}}, {2, {}}, {3, 2}, {3, 3}, {3, 7}, {3, 1000}, {33, 10}, {100'000, 4}};
    for (const auto& size : sizes) {
      CAPTURE(size.first);
      options.popsize = size.second;
      try {
        natevo::Optimizer optimizer(Vector(size.first, 3.0), options);
        CHECK(all_finite(advance(optimizer, sphere, 3)));
      } catch (const std::invalid_argument& error) {
        const std::string message = error.what();
        CAPTURE(message);
        CHECK((message.find("use ") != std::string::npos ||
               message.find("at least") != std::string::npos));
      }
    }
  });
}

TEST_CASE("a problem that is too large is refused with its size and a method that fits") {
  for (const char* method : {"xnes", "nes", "fmnes", "archive-nes"}) {
    CHECK_REJECTED("GiB", natevo::Optimizer(Vector(100'000), {.method = method}));
    CHECK_REJECTED("snes", natevo::Optimizer(Vector(100'000), {.method = method}));
  }
}

TEST_CASE("bounds always hold, and an optimum on them is found") {
  for_each_method([](natevo::Options options) {
    // A face, a one-sided bound, a free variable and a pinned one.
    options.bounds = {{2, 5}, {-infinity, 0}, {}, {0.1, 0.1}};
    options.target = sphere(Vector{2, 0, 1, 0.1}) + 1e-6;
    bool inside = true;
    const auto objective = [&](Point x) {
      inside = inside && x[0] >= 2 && x[0] <= 5 && x[1] <= 0 && x[3] == 0.1;
      return sphere(x);
    };
    const natevo::Result result = natevo::minimize(objective, {5, -3, 3, 0.1}, options);
    CHECK(result.success);
    CHECK(result.fun == sphere(result.x));
    objective(result.mean);
    objective(result.history.mean[result.history.mean.rows - 1]);
    CHECK(inside);
  });
}

TEST_CASE("a wide distribution in many bounded variables needs no rejection") {
  natevo::Optimizer optimizer(Vector(1000, 0.5), {.sigma0 = 0.5, .bounds = {{0, 1}}, .seed = 1});
  const auto [least, most] = std::ranges::minmax(advance(optimizer, sphere, 3));
  CHECK(least >= 0);
  CHECK(most <= 1);
}

TEST_CASE("a problem with every variable pinned costs one evaluation") {
  for_each_method([](natevo::Options options) {
    options.bounds = {{0.1, 0.1}};
    const natevo::Result result = natevo::minimize(sphere, {0.1, 0.1}, options);
    CHECK(result.nfev == 1);
    CHECK(result.x == Vector{0.1, 0.1});
  });
}

TEST_CASE("the result is the best value seen, across restarts") {
  for_each_method([](natevo::Options options) {
    options.restarts = 2;
    options.max_evals = 5000;
    double least = infinity;
    const auto objective = [&](Point x) {
      const double value = rastrigin(x);
      least = std::min(least, value);
      return value;
    };
    const natevo::Result result = natevo::minimize(objective, {3, 3}, options);
    CHECK(result.fun == least);
    CHECK(result.fun == rastrigin(result.x));
  });
}

TEST_CASE("a good start is never lost, and the budget is spent exactly") {
  for_each_method([](natevo::Options options) {
    options.sigma0 = 100;
    options.popsize = 12;
    for (const std::int64_t budget : {1, 5, 101}) {
      options.max_evals = budget;
      std::int64_t calls = 0;
      const natevo::Result result =
          natevo::minimize([&](Point x) { return ++calls, sphere(x); }, {1, 1}, options);
      CHECK(result.x == Vector{1, 1});
      CHECK(calls == budget);
      CHECK(result.nfev == budget);
      CHECK(result.status == natevo::Status::max_evals);
    }
  });
}

TEST_CASE("misuse of ask and tell is an error that changes nothing") {
  for_each_method([](const natevo::Options& options) {
    natevo::Optimizer clean({3, 3}, options);
    natevo::Optimizer misused({3, 3}, options);
    const std::size_t n = misused.popsize();
    CHECK_ERROR(std::logic_error, "ask", misused.tell(Vector(n)));
    const Vector values = evaluate(sphere, misused.ask());
    CHECK_REJECTED("values", misused.tell(Vector(n + 1)));
    CHECK_REJECTED("constraint", misused.tell(values, natevo::Matrix(n, 1)));
    Vector buffer(3);
    CHECK_REJECTED("whole rows", misused.ask(0, std::span(buffer)));
    CHECK_REJECTED("rows", misused.ask(n, std::span(buffer).first(2)));
    CHECK_REJECTED("size of out", misused.mean(std::span(buffer)));
    misused.tell(values);
    CHECK_ERROR(std::logic_error, "ask", misused.tell(values));
    advance(clean, sphere, 1);
    CHECK(advance(misused, sphere, 2) == advance(clean, sphere, 2));
  });
}

TEST_CASE("a bad argument is named with its value") {
  using natevo::Optimizer;
  CHECK_REJECTED("x0 is empty", Optimizer(Vector()));
  CHECK_REJECTED("x0[1] is nan", Optimizer({0, not_a_number}));
  CHECK_REJECTED("sigma0 is 0", Optimizer({0, 0}, {.sigma0 = 0.0}));
  CHECK_REJECTED("sigma0 has 3", Optimizer({0, 0}, {.sigma0 = {1, 1, 1}}));
  CHECK_REJECTED("x0[0] is 0", Optimizer({0, 0}, {.bounds = {{1, 2}}}));
  CHECK_REJECTED("bounds were read as", Optimizer({0, 0}, {.bounds = {{-1, -1}, {1, 1}}}));
  CHECK_REJECTED("bounds[0] is (1, -1)", Optimizer({0, 0}, {.bounds = {{1, -1}}}));
  CHECK_REJECTED("max_evals is 0", Optimizer({0, 0}, {.max_evals = 0}));
  CHECK_REJECTED("popsize is -4", Optimizer({0, 0}, {.popsize = -4}));
  CHECK_REJECTED("threads is 0", Optimizer({0, 0}, {.threads = 0}));
  CHECK_REJECTED("learning_rate is -1",
                 Optimizer({0, 0}, {.method = natevo::XNES{.learning_rate = -1}}));
  CHECK_REJECTED("\"cma\"", natevo::Method("cma"));
}

TEST_CASE("any container of x0 and any spelling of a method give the same run") {
  const natevo::Options options{.method = "CR-FM-NES", .max_evals = 50, .seed = 1};
  const natevo::Result expected = natevo::minimize(sphere, Vector{3, 2}, options);
  CHECK(expected.method == "crfmnes");
  CHECK(same(natevo::minimize(sphere, {3, 2}, options), expected));
  CHECK(same(natevo::minimize(sphere, std::array{3.0, 2.0}, options), expected));
}

TEST_CASE("random streams are private, and the reported seed repeats a run") {
  for_each_method([](natevo::Options options) {
    options.seed = 0;
    natevo::Optimizer first({3, 3}, options);
    natevo::Optimizer second({3, 3}, options);
    for (int i = 0; i < 3; ++i) CHECK(advance(first, sphere, 1) == advance(second, sphere, 1));

    options.seed.reset();
    options.max_evals = 60;
    const natevo::Result unseeded = natevo::minimize(sphere, {3, 3}, options);
    CHECK(natevo::minimize(sphere, {3, 3}, options).seed != unseeded.seed);
    options.seed = unseeded.seed;
    CHECK(same(natevo::minimize(sphere, {3, 3}, options), unseeded));
  });
}

#ifndef _WIN32
TEST_CASE("a run prints nothing, writes nothing and leaves the process as it was") {
  const Folder folder;
  CHECK(in_child([&] {
    std::filesystem::current_path(folder.path());
    if (std::freopen("output", "w", stdout) == nullptr) return false;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    const auto handler = std::signal(SIGINT, SIG_IGN);
    for (const natevo::Method& method : all_methods()) {
      natevo::minimize(sphere, {3, 3}, {.method = method, .max_evals = 100});
    }
    const volatile double tiny = std::numeric_limits<double>::min();
    return std::fflush(nullptr) == 0 && std::signal(SIGINT, handler) == SIG_IGN &&
           std::fegetround() == FE_TONEAREST && tiny / 2 > 0;
  }));
  CHECK(folder.file_count() == 1);
  CHECK(read(folder / "output").empty());
}
#endif

TEST_CASE("a rotated ellipsoid of condition 1e6 is solved within a budget") {
  // A Householder reflection turns the axes.
  const auto ellipsoid = [](Point x) {
    double along = 0;
    for (std::size_t i = 0; i < 8; ++i) along += static_cast<double>(i + 1) * x[i] / 102;
    double sum = 0;
    for (std::size_t i = 0; i < 8; ++i) {
      const auto k = static_cast<double>(i);
      sum += std::pow(1e6, k / 7) * std::pow(x[i] - (k + 1) * along, 2);
    }
    return sum;
  };
  for (const auto& [method, budget] : {std::pair{"xnes", 9000}, {"fmnes", 4000}, {"auto", 1500}}) {
    const natevo::Options options{.method = method, .max_evals = budget, .target = 1e-8, .seed = 1};
    const natevo::Result result = natevo::minimize(ellipsoid, Vector(8, 3.0), options);
    CAPTURE(result.method);
    CHECK(result.success);
  }
}

}  // namespace support
