// Times each method through the C++ interface, on one thread, and prints a Markdown table.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <natevo/natevo.hpp>
#include <sstream>
#include <string>
#include <vector>

#ifdef WITH_PAGMO
#include <pagmo/algorithms/cmaes.hpp>
#include <pagmo/algorithms/xnes.hpp>
#include <pagmo/problems/rosenbrock.hpp>
#endif

namespace {

using Clock = std::chrono::steady_clock;

/// Long enough for archive-nes to fill its archive in the smaller sizes.
constexpr int most_generations = 2000;

double since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Real values, not random ones, because what a method does depends on them.
double rosenbrock(std::span<const double> x) {
  double sum = 0;
  for (std::size_t i = 1; i < x.size(); ++i) {
    const double valley = x[i] - x[i - 1] * x[i - 1];
    sum += 100 * valley * valley + (1 - x[i - 1]) * (1 - x[i - 1]);
  }
  return sum;
}

/// The length of a run, and the seconds that its parts took.
struct Run {
  int generations = 0;
  std::size_t popsize = 0;
  double create = 0, ask_tell = 0, objective = 0, minimize = 0;
};

/// Runs ask and tell until the method stops or a limit is reached, then minimize for as many
/// evaluations.
Run measure(const std::vector<double>& x0, natevo::Options options, int generations,
            double seconds) {
  Run run;
  {
    const Clock::time_point start = Clock::now();
    natevo::Optimizer optimizer(x0, options);
    run.create = since(start);
    run.popsize = optimizer.popsize();
    natevo::Matrix points(run.popsize, x0.size());
    std::vector<double> values(run.popsize);
    const Clock::time_point first = Clock::now();
    do {
      optimizer.ask(0, std::span(points.data));
      const Clock::time_point asked = Clock::now();
      for (std::size_t i = 0; i < run.popsize; ++i) values[i] = rosenbrock(points[i]);
      run.objective += since(asked);
      optimizer.tell(values);
    } while (++run.generations < generations && !optimizer.stop() &&
             optimizer.popsize() == run.popsize && (seconds == HUGE_VAL || since(first) < seconds));
    run.ask_tell = since(first) - run.objective;
  }
  // One more for x0.
  options.max_evals = run.generations * static_cast<std::int64_t>(run.popsize) + 1;
  const Clock::time_point start = Clock::now();
  const natevo::Result result = natevo::minimize(rosenbrock, x0, options);
  run.minimize =
      since(start) * static_cast<double>(*options.max_evals) / static_cast<double>(result.nfev);
  return run;
}

/// The first run settles the length. The seed is fixed, so repeats do the same work.
Run best_of_repeats(const natevo::Method& method, std::size_t dimension, double seconds) {
  const std::vector<double> x0(dimension);
  const natevo::Options options{.method = method, .sigma0 = 0.5, .restarts = 0, .seed = 1};
  const Clock::time_point start = Clock::now();
  Run best = measure(x0, options, most_generations, seconds / 6);
  while (since(start) < seconds) {
    const Run run = measure(x0, options, best.generations, HUGE_VAL);
    for (const auto part : {&Run::create, &Run::ask_tell, &Run::objective, &Run::minimize}) {
      best.*part = std::min(best.*part, run.*part);
    }
  }
  return best;
}

#ifdef WITH_PAGMO
/// Seconds per generation of pagmo's xNES or CMA-ES, with the same objective, start and population.
double pagmo_seconds(bool xnes, std::size_t dimension, std::size_t popsize, double seconds) {
  pagmo::population start(pagmo::rosenbrock(dimension), 0, 1);
  while (start.size() < popsize) start.push_back(std::vector<double>(dimension));
  // Its sigma0 is a share of the range, which is 15. With no tolerance it seldom stops early.
  constexpr double sigma0 = 0.5 / 15;
  const unsigned generations = dimension < 100 ? 50 : 5;
  double best = HUGE_VAL;
  const Clock::time_point first = Clock::now();
  do {
    const Clock::time_point now = Clock::now();
    const pagmo::population end =
        xnes ? pagmo::xnes(generations, -1, -1, -1, sigma0, 0, 0, false, false, 1).evolve(start)
             : pagmo::cmaes(generations, -1, -1, -1, -1, sigma0, 0, 0, false, false, 1)
                   .evolve(start);
    const auto made = end.get_problem().get_fevals() - popsize;
    best = std::min(best, since(now) * static_cast<double>(popsize) / static_cast<double>(made));
  } while (since(first) < seconds / 3);
  return best;
}
#endif

void print_row(const natevo::Method& method, std::size_t dimension, double seconds) {
  std::printf("| %-15s | %4zu |", std::string(method.name()).c_str(), dimension);
  try {
    const Run run = best_of_repeats(method, dimension, seconds);
    const double scale = 1e6 / run.generations;
    std::printf(" %7zu | %11d | %9.1f | %10.2f | %10.2f | %9.2f |", run.popsize, run.generations,
                1e6 * run.create, scale * run.ask_tell, scale * run.minimize,
                scale * run.objective);
#ifdef WITH_PAGMO
    if (dimension >= 2 && dimension <= 1000 && run.popsize >= 5) {
      const bool xnes = method.name() == "xnes";
      std::printf(" %9.2f", 1e6 * pagmo_seconds(xnes, dimension, run.popsize, seconds));
    }
#endif
    std::puts(" |");
  } catch (const std::invalid_argument& error) {
    std::printf(" refused: %s |\n", error.what());
  }
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** arguments) try {
  double seconds = 0.5;
  std::string dimensions = "3,17,61,333,4097";
  std::vector<natevo::Method> methods;
  for (int i = 1; i < count; ++i) {
    const std::string argument = arguments[i];
    if (argument == "--seconds" && i + 1 < count) {
      seconds = std::stod(arguments[++i]);
    } else if (argument == "--dimensions" && i + 1 < count) {
      dimensions = arguments[++i];
    } else {
      methods.emplace_back(argument);
    }
  }
  if (methods.empty()) {
    methods = []<class... Each>(const std::variant<natevo::Auto, Each...>& /*tag*/) {
      return std::vector<natevo::Method>{natevo::Method(Each{})...};
    }(natevo::Settings());
  }

  const natevo::BuildInfo info = natevo::build_info();
  std::printf(
      "%s, Eigen %s, %s. Microseconds; the last four columns are per generation.\n"
      "minimize includes the objective and the cost of creating the optimiser.\n"
      "pagmo, if it is installed, runs its xNES beside xnes and its CMA-ES beside the others.\n\n"
      "| method          |    d | popsize | generations |    create | ask + tell |   minimize | "
      "objective |     pagmo |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|\n",
      info.compiler.c_str(), info.eigen.c_str(), info.instruction_set.c_str());
  for (const natevo::Method& method : methods) {
    std::istringstream list(dimensions);
    for (std::string size; std::getline(list, size, ',');)
      print_row(method, std::stoul(size), seconds);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr,
               "%s\nusage: generation [--seconds PER_ROW] [--dimensions 3,17] [METHOD...]\n",
               error.what());
  return 2;
}
