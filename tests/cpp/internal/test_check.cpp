#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "answer/check.hpp"
#include "answer/nonnegative_fit.hpp"

namespace natevo::detail {
namespace {

using Point = std::vector<double>;
using Function = std::function<double(std::span<const double>)>;
using Next = Check::Next;

Options seeded(Options options) {
  options.seed = 1;
  return options;
}

/// A check of one point, with the test in the place of the searches.
class Bench {
 public:
  Bench(Function function, const Point& point, Options options = {})
      : function_(std::move(function)), problem_(point, seeded(std::move(options))) {
    evaluate(point);
    check_.begin(100, 0);
  }

  Next probe() {
    for (Point x(problem_.size());; ++probes) {
      if (const Next next = check_.advance(0); next != Next::probes) return next;
      check_.write_probe(x.data());
      evaluate(x);
    }
  }

  Next search_to(const Point& end) {
    evaluate(end);
    check_.search_ended(end);
    return probe();
  }

  void evaluate(const Point& x) {
    Point constraints;
    for (const Constraint& each : problem_.options.constraints)
      constraints.push_back(each.function(x));
    problem_.outputs.note_sizes(constraints);
    Outcomes outcome(problem_);
    outcome.reset(1);
    outcome.record(0, {function_(x), constraints});
    answer_->offer(x, outcome);
    check_.record(outcome);
  }

  const Answer& answer() const { return *answer_; }
  const Check& check() const { return check_; }

  int probes = 0;

 private:
  Function function_;
  Problem problem_;
  Space space_{problem_};
  Budget budget_{problem_.options};
  Ledger ledger_{problem_, budget_};
  std::unique_ptr<Answer> answer_ = Answer::create(problem_, ledger_, budget_);
  Check check_{problem_, space_, *answer_};
};

double bowl(std::span<const double> x) {
  return 1 + std::pow(x[0] - 1, 2) + 100 * std::pow(x[0] + x[1] - 3, 2);
}

/// Least at (0, 0). Along x[0] = x[1], a step in either variable alone goes up.
double ridge(std::span<const double> x) {
  return 10 * std::abs(x[0] - x[1]) + std::abs(x[0] + x[1]);
}

TEST_CASE("a smooth minimum passes after 2 d + 3 probes") {
  Bench bench(bowl, {1, 2});
  CHECK(bench.probe() == Next::confirmed);
  CHECK(bench.probes == 7);
}

TEST_CASE("a point on the floor of a valley does not, although no probe gains much") {
  Bench bench(bowl, {1.0001, 1.9999});
  CHECK(bench.probe() == Next::search);
  CHECK(bench.answer().kept().value > 1 + 0.99e-8);
}

TEST_CASE("steps grow until a variable that is lost in rounding gains") {
  Bench bench([](auto x) { return 1 + std::pow(x[0] - 1, 2); }, {1e-20});
  CHECK(bench.probe() == Next::search);
  CHECK(bench.answer().kept().value < 1.99);
  CHECK(bench.check().spreads()[0] > 0.01);
}

TEST_CASE("a bound or a constraint holds a slope only if it presses back") {
  const auto plane = [](auto x) { return x[0] + 2 * x[1]; };
  CHECK(Bench(plane, {1, 1}, {.bounds = {{1, 2}}}).probe() == Next::confirmed);
  CHECK(Bench(plane, {1, 2}, {.bounds = {{1, 2}}}).probe() == Next::search);

  const Options disc{.constraints = {{[](auto x) { return 5 - x[0] * x[0] - x[1] * x[1]; }}}};
  CHECK(Bench(plane, {-1, -2}, disc).probe() == Next::confirmed);
  // Each probe is worse or infeasible here, and only a move along the boundary gains.
  CHECK(Bench(plane, {-2, -1}, disc).probe() == Next::search);
}

TEST_CASE("a kink passes only if a search comes back to it") {
  Bench tip(ridge, {0, 0});
  REQUIRE(tip.probe() == Next::search);
  CHECK(tip.search_to({1e-13, 0}) == Next::confirmed);

  Bench stalled(ridge, {1, 1});
  REQUIRE(stalled.probe() == Next::search);
  CHECK(stalled.search_to({0.999, 0.999}) == Next::search);
  for (int miss = 1; miss < 4; ++miss) CHECK(stalled.search_to({1.1, 1.1}) == Next::search);
  CHECK(stalled.search_to({1.1, 1.1}) == Next::unconfirmed);
}

TEST_CASE("a search that ends beyond a hill is followed by a narrower one") {
  Bench bench(
      [](auto x) { return std::round(1e4 * (std::abs(x[0]) + 9 * std::pow(std::sin(x[0]), 2))); },
      {0});
  REQUIRE(bench.probe() == Next::search);
  const double width = bench.check().width();
  CHECK(bench.search_to({3.1}) == Next::search);
  CHECK(bench.check().width() < width);
}

TEST_CASE("the nonnegative fit drops a column that it took first") {
  const std::vector<Point> columns{{1, 1, 0.5}, {1, 0, 0}, {0, 1, 0}, {2, 0, 0}};
  const Point weights = nonnegative_fit(columns, Point{1, 1, -0.1});
  CHECK(weights[0] == 0);
  CHECK(weights[1] + 2 * weights[3] == doctest::Approx(1));
  CHECK(weights[2] == doctest::Approx(1));
}

}  // namespace
}  // namespace natevo::detail
