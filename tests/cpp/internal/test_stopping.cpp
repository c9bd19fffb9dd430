#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "evaluation/budget.hpp"
#include "search/judge.hpp"
#include "search/spread_scan.hpp"

namespace natevo::detail {
namespace {

/// Its blocks have 16 generations.
constexpr Conditions small_search{.variables = 2, .popsize = 10};

Observation seen(double best, double gap, double width) {
  return {best, best + gap, {.average = 1, .width_in_resolutions = width, .extent = 1}};
}

struct Ending {
  Verdict verdict;
  int generation;
};

Ending ending(const Conditions& conditions, const std::function<Observation(int)>& course) {
  Judge judge(conditions);
  for (int t = 0; t < 1000; ++t) {
    if (const Verdict verdict = judge.observe(course(t)); verdict != Verdict::none)
      return {verdict, t};
  }
  return {Verdict::none, 1000};
}

/// The width halves from 2^40, and the values follow its square.
Observation closing_in(int t) {
  return seen(std::ldexp(1, -2 * t), std::ldexp(1, -2 * t), std::ldexp(1, 40 - t));
}

TEST_CASE("a search converges when its spread reaches the resolution, at any scale of f") {
  for (const double factor : {1e-60, 1.0, 1e60}) {
    const auto [verdict, generation] = ending(small_search, [&](int t) {
      const Observation plain = closing_in(t);
      return Observation{factor * plain.best, factor * plain.median, plain.spread};
    });
    CHECK(verdict == Verdict::converged);
    CHECK(generation == 40);
  }
}

TEST_CASE("a target within reach keeps a narrow search going") {
  const Ending end = ending(small_search, [](int t) {
    Observation now = closing_in(t);
    now.goal = std::ldexp(1, -100);
    return now;
  });
  CHECK(end.generation == 50);
}

TEST_CASE("tol counts only for a search that closes in") {
  Conditions with_tol = small_search;
  with_tol.enough_width = 1024;
  CHECK(ending(with_tol, closing_in).generation == 30);
  // Narrow from the start, and then creeping while it narrows.
  CHECK(ending(with_tol, [](int t) { return seen(-t, 1, 10); }).verdict == Verdict::none);
  CHECK(ending(with_tol, [](int t) { return seen(-t, 1, 1e4 * std::pow(0.99, t)); }).verdict ==
        Verdict::none);
}

TEST_CASE("level values are a bottom after a descent, and else a plateau") {
  const Ending bottom =
      ending(small_search, [](int t) { return t < 10 ? closing_in(t) : seen(0, 0, 1e9); });
  CHECK(bottom.verdict == Verdict::converged);
  CHECK(bottom.generation == 15);
  CHECK(ending(small_search, [](int t) { return seen(5, t == 0 ? 1 : 0, 1e9); }).verdict ==
        Verdict::flat);
}

TEST_CASE("noise is a floor after a descent, and else stagnation") {
  const auto noise = [](int t) { return seen(1e-6 * (t % 3), 2e-6, 1e9); };
  const Ending floor =
      ending(small_search, [&](int t) { return t < 10 ? closing_in(t) : noise(t); });
  CHECK(floor.verdict == Verdict::converged);
  CHECK(floor.generation < 3 * 16);
  CHECK(ending(small_search, noise).verdict == Verdict::stagnated);
}

TEST_CASE("a search that settles far above the incumbent is outdone") {
  const Ending end = ending(small_search, [](int t) {
    Observation now = closing_in(t);
    now.incumbent = -1;
    return now;
  });
  CHECK(end.verdict == Verdict::outdone);
  CHECK(end.generation < 15);
}

std::vector<double> scanned_spreads(bool only_narrower) {
  SpreadScan scan;
  std::vector<double> spreads{1};
  while (!scan.exhausted()) {
    if (scan.note_blind()) spreads.push_back(spreads.back() * scan.factor(only_narrower));
  }
  return spreads;
}

TEST_CASE("the scan tries narrower and wider spreads in turn, and ends where it began") {
  const std::vector<double> spreads = scanned_spreads(false);
  CHECK(std::vector(spreads.begin(), spreads.begin() + 5) ==
        std::vector{1.0, 0.25, 4.0, 0.0625, 16.0});
  CHECK(spreads[24] == std::pow(4, 12));
  CHECK(spreads.back() == 1);
  CHECK(scanned_spreads(true)[24] == std::pow(4, -24));
}

TEST_CASE("once values have differed, a few blind generations are chance") {
  SpreadScan scan;
  scan.note_informed();
  for (int t = 0; t < 8; ++t) CHECK_FALSE(scan.note_blind());
  CHECK(scan.note_blind());
}

TEST_CASE("a budget keeps evaluations and time for the answer") {
  const Options options{.max_evals = 1000, .max_time = 100};
  double now = 5000;
  Budget budget(options, [&] { return now; });
  budget.reserve(10);
  for (int i = 0; i < 499; ++i) budget.spend(i < 7);
  CHECK(budget.failures() == 7);
  CHECK(budget.left() == 501);
  CHECK(budget.left_for_search() == 491);

  // Twice the 2% of the time that the reserve should take.
  const auto at = [&](double seconds) {
    now = 5000 + seconds;
    budget.check_time();
    return std::vector{budget.search_time_is_up(), budget.time_is_up()};
  };
  CHECK(at(95.9) == std::vector{false, false});
  CHECK(at(96.1) == std::vector{true, false});
  CHECK(at(100) == std::vector{true, true});
}

}  // namespace
}  // namespace natevo::detail
