// Several objectives.
#include "checks.hpp"

namespace support {
namespace {

Vector two_bowls(Point x) {
  return {x[0] * x[0] + x[1] * x[1], -(x[0] - 1) * (x[0] - 1) - x[1] * x[1]};
}

}  // namespace

TEST_CASE("pareto finds the segment between two optima") {
  for (const int workers : {1, 3}) {
    const natevo::Front front = natevo::pareto(
        two_bowls, {3, 2},
        {.maximize_each = {false, true}, .max_evals = 400, .seed = 1, .workers = workers});
    CHECK(front.summary.success);
    CHECK(front.evaluations.values.rows == 400);
    REQUIRE(front.x.rows > 50);
    for (std::size_t i = 0; i < front.x.rows; ++i) {
      CHECK(std::ranges::equal(front.fun[i], two_bowls(front.x[i])));
      CHECK(std::abs(front.x[i][1]) < 0.2);
    }
    CHECK(front.fun[0][0] < 1e-3);
    CHECK(front.fun[front.x.rows - 1][1] > -1e-3);
  }
}

TEST_CASE("a front needs a budget and several values") {
  CHECK_THROWS_AS(natevo::pareto(two_bowls, {3, 2}, {}), std::invalid_argument);
  natevo::Optimizer one({3, 2});
  CHECK_THROWS_AS(one.front(), std::logic_error);
  CHECK_THROWS_AS(one.observe(one.suggest().id, {.values = {1, 2}}), std::invalid_argument);
  natevo::Optimizer two({3, 2}, {.objectives = 2, .max_evals = 9});
  const natevo::Trial trial = two.suggest();
  CHECK_THROWS_AS(two.observe(trial.id, 1.0), std::invalid_argument);
  two.observe(trial.id, {.values = {1, 2}});
  CHECK(natevo::Optimizer::deserialize(two.serialize()).front().x.data == trial.x);
  CHECK(two.result().x.empty());
}

}  // namespace support
