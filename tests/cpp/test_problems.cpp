// Typed variables, constraints, noise and a user's own distribution.
#include <random>

#include "checks.hpp"

namespace support {

TEST_CASE("typed variables reach the objective as valid values") {
  for_each_method([](natevo::Options options) {
    options.target = 1e-4;
    options.max_evals = 30'000;
    bool valid = true;
    const auto objective = [&](Point x) {
      valid = valid && x[0] >= 1e-6 && x[0] <= 1 && x[1] >= 1 && x[1] <= 8 &&
              x[1] == std::round(x[1]) && (x[2] == 0 || x[2] == 1 || x[2] == 2);
      return mixed_objective(x);
    };
    const natevo::Result result = natevo::minimize(objective, mixed_variables(), options);
    CHECK(valid);
    CHECK(result.success);
    CHECK(result.fun == mixed_objective(result.x));
  });
}

TEST_CASE("a purely discrete problem is solved") {
  const std::vector<natevo::Variable> variables{{"a", natevo::Integer{.low = -50, .high = 50}},
                                                {"b", natevo::Choice{.labels = {"x", "y", "z"}}}};
  CHECK(natevo::minimize(sphere, variables, {.seed = 1}).x == Vector{1, 1});
}

TEST_CASE("a bad variable is named") {
  const auto start = [](const natevo::Variable& variable) {
    return natevo::Optimizer(std::vector{variable});
  };
  CHECK_REJECTED("rate", start({"rate", natevo::Real{.low = 0, .high = 1, .log = true}}));
  CHECK_REJECTED("layers", start({"layers", natevo::Integer{.low = 3, .high = 2}}));
  CHECK_REJECTED("kernel", start({"kernel", natevo::Choice{}}));
}

TEST_CASE("the answer under a constraint is the best feasible point seen") {
  for_each_method([](natevo::Options options) {
    const auto sum = [](Point x) { return x[0] + x[1]; };
    options.constraints = {{.function = sum, .low = 4}};
    options.constraint_tolerance = 0;
    options.target = 2 + 1e-3;
    options.max_evals = 30'000;
    double least = infinity;
    const auto objective = [&](Point x) {
      if (sum(x) >= 4) least = std::min(least, sphere(x));
      return sphere(x);
    };
    const natevo::Result result = natevo::minimize(objective, {-3, 1}, options);
    CHECK(result.success);
    CHECK(result.fun == least);
    CHECK(result.violation == 0);
  });
}

TEST_CASE("an equality constraint is met") {
  natevo::Options options{.seed = 1};
  options.constraints = {{.function = [](Point x) { return x[0] - x[1]; }, .low = 2, .high = 2}};
  const natevo::Result result = natevo::minimize(sphere, {3, 3}, options);
  CHECK(result.success);
  CHECK(result.x[0] - result.x[1] == doctest::Approx(2).epsilon(1e-8));
  CHECK(result.fun == doctest::Approx(2));
}

TEST_CASE("without a feasible point there is no success, and the violation is reported") {
  natevo::Options options{.bounds = {{0, 1}}, .max_evals = 2000, .seed = 1};
  options.constraints = {{.function = [](Point x) { return x[0]; }, .low = 3}};
  const natevo::Result result = natevo::minimize(sphere, {0.5, 0.5}, options);
  CHECK_FALSE(result.success);
  CHECK(result.violation == doctest::Approx(2).epsilon(1e-3));
}

TEST_CASE("constraint values may come from functions or through tell") {
  natevo::Optimizer told({3, 3}, {.constraints = {{.function = {}, .low = 2}}, .seed = 1});
  natevo::Optimizer calling(
      {3, 3}, {.constraints = {{.function = [](Point x) { return x[0]; }, .low = 2}}, .seed = 1});
  CHECK_REJECTED("no function", told.tell(evaluate(sphere, told.ask())));
  advance(told, sphere, 20);
  for (int i = 0; i < 20; ++i) calling.tell(evaluate(sphere, calling.ask()));
  CHECK(same(told.result(), calling.result()));
}

TEST_CASE("a noisy run reports an honest value, not its luckiest sample") {
  std::mt19937_64 generator(1);
  std::normal_distribution<double> noise;
  const natevo::Result result =
      natevo::minimize([&](Point x) { return sphere(x) + noise(generator); }, {5, 5, 5},
                       {.noisy = true, .max_evals = 5000, .seed = 1});
  CHECK(sphere(result.x) < 0.3);
  CHECK(result.fun_error < 0.3);
  CHECK(std::abs(result.fun - sphere(result.x)) < 4 * result.fun_error);
}

TEST_CASE("a user's own distribution is optimised, on a copy") {
  for_each_method(
      [](natevo::Options options) {
        options.target = 1e-6;
        const Logistic start(2);
        const natevo::Result result = natevo::minimize(sphere, start, options);
        CHECK(result.success);
        CHECK(start.parameters() == Vector(4));
        REQUIRE(dynamic_cast<const Logistic*>(result.distribution.get()) != nullptr);
        CHECK(sphere(Point(result.distribution->parameters()).first(2)) < 1e-2);
      },
      {"auto", "search-gradient"});
}

TEST_CASE("a mistake in a distribution shows before any evaluation") {
  struct Narrow : Logistic {
    using Logistic::Logistic;
    std::unique_ptr<natevo::Distribution> clone() const override {
      return std::make_unique<Narrow>(*this);
    }
    natevo::Matrix score(natevo::MatrixView points) const override { return {points.rows, 1}; }
  };
  CHECK_REJECTED("score has shape", natevo::Optimizer(Narrow(2)));
  CHECK_REJECTED("\"xnes\"", natevo::Optimizer(Logistic(2), {.method = "xnes"}));
}

}  // namespace support
