// Residuals, constraints that come with the value, and linear constraints.
#include "checks.hpp"

namespace support {

TEST_CASE("least_squares finds the line through three points") {
  for_each_method([](const natevo::Options& options) {
    const auto residuals = [](Point p) {
      return Vector{p[0] - 1, p[0] + p[1] - 4, p[0] + 2 * p[1] - 4};
    };
    const natevo::Result result = natevo::least_squares(residuals, {0, 0}, options);
    CHECK(result.fun == doctest::Approx(1.5).epsilon(1e-6));
    REQUIRE(result.covariance.rows == 2);
    CHECK(result.standard_errors()[1] == doctest::Approx(std::sqrt(0.75)));
    CHECK(result.residuals == residuals(result.x));
  });
}

TEST_CASE("one call of a simulation gives the value and all constraints") {
  std::int64_t calls = 0;
  const auto simulate = [&](Point x) {
    ++calls;
    return natevo::Outcome{x[0] * x[0] + x[1] * x[1] + x[2] * x[2], {}, {x[0] - 1}, {x[1] - 2}};
  };
  const natevo::Constraint linear{.low = 6, .coefficients = {{2, 2}}};
  const natevo::Result result =
      natevo::minimize(simulate, {5, 5, 5}, {.constraints = {linear}, .seed = 1});
  CHECK(result.success);
  CHECK(result.fun == doctest::Approx(14).epsilon(1e-6));
  CHECK(calls == result.nfev);
}

TEST_CASE("a bad outcome or coefficient is refused") {
  const auto run = [](const natevo::Outcome& outcome, const natevo::Options& options = {}) {
    natevo::minimize([&](Point /*x*/) { return outcome; }, {1, 1}, options);
  };
  CHECK_ERROR(std::invalid_argument, "either a value", run({}));
  CHECK_ERROR(std::invalid_argument, "not both", run({1, {1}}));
  CHECK_ERROR(std::invalid_argument, "maximize", run({.residuals = {1}}, {.maximize = true}));
  CHECK_ERROR(std::invalid_argument, "residual_shape",
              run({.residuals = {1}, .residual_shape = {2, 2}}));
  CHECK_ERROR(std::invalid_argument, "variable 2",
              run({1}, {.constraints = {{.coefficients = {{2, 1}}}}}));
  CHECK_ERROR(std::invalid_argument, "must have residuals",
              natevo::least_squares([](Point /*x*/) { return natevo::Outcome{1}; }, {1, 1}));
}

}  // namespace support
