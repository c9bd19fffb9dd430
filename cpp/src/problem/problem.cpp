#include "problem/problem.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "shared/errors.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {
namespace {

/// A typed variable as a start value and bounds.
struct Plain {
  double start;
  Range bounds;
};

Plain plain(const std::string& name, double low, double high, bool log,
            std::optional<double> start) {
  if (!(low <= high))
    reject(name, " has low = ", low, " and high = ", high, ", but low must not exceed high");
  if (log) require(low > 0, name + ".low", low, "positive on a log scale");
  if (!start) {
    if (!std::isfinite(low) || !std::isfinite(high))
      reject(name, " has an open end, so it needs a start");
    start = std::clamp(log ? std::sqrt(low) * std::sqrt(high) : low / 2 + high / 2, low, high);
  }
  require(std::isfinite(*start) && low <= *start && *start <= high, name + ".start", *start,
          text("finite and within [", low, ", ", high, "]"));
  return {*start, {low, high}};
}

Plain plain(const std::string& name, const Real& real) {
  return plain(name, real.low, real.high, real.log, real.start);
}

Plain plain(const std::string& name, const Integer& integer) {
  constexpr std::int64_t exact = std::int64_t{1} << 50U;
  require(integer.low >= -exact, name + ".low", integer.low, "at least -2^50");
  require(integer.high <= exact, name + ".high", integer.high, "at most 2^50");
  Plain found = plain(name, static_cast<double>(integer.low), static_cast<double>(integer.high),
                      integer.log, integer.start);
  found.start = std::round(found.start);
  return found;
}

Plain plain(const std::string& name, const Choice& choice) {
  if (choice.labels.empty()) reject(name, " has no choices, but it must have at least one");
  return plain(name, Integer{0, std::ssize(choice.labels) - 1, false, choice.start.value_or(0)});
}

Plain plain(const Variable& variable) {
  return std::visit(
      [&](const auto& type) { return plain(text("x0[\"", variable.name, "\"]"), type); },
      variable.type);
}

void check_variables(const Problem& problem) {
  std::set<std::string_view> names;
  for (Index i = 0; i < std::ssize(problem.variables); ++i) {
    const Variable& variable = problem.variables[i];
    if (!names.insert(variable.name).second)
      reject("x0 has two variables named \"", variable.name, "\"");
    const Plain found = plain(variable);
    const Range bounds = problem.bounds(i);
    if (found.start != problem.x0[i] || found.bounds.low != bounds.low ||
        found.bounds.high != bounds.high) {
      reject("the variable \"", variable.name, "\" does not match its start and bounds");
    }
  }
  if (!names.empty() && problem.single_precision()) {
    reject("dtype is float32, but typed variables need float64");
  }
}

/// How the bounds were read, for a user who may have meant another layout.
std::string describe_bounds(const Problem& problem) {
  constexpr Index shown = 4;
  std::string described = "; the bounds were read as one (low, high) pair per variable:";
  for (Index i = 0; i < std::min(problem.size(), shown); ++i) {
    described += text(i > 0 ? "," : "", " x[", i, "] in [", problem.bounds(i).low, ", ",
                      problem.bounds(i).high, "]");
  }
  return problem.size() > shown ? described + ", ..." : described;
}

void check_point(const Problem& problem) {
  const Index n = problem.size();
  const auto pairs = std::ssize(problem.options.bounds);
  if (pairs > 1 && pairs != n) {
    reject("bounds has ", pairs,
           " (low, high) pairs, but it must have one, or one for each of the ", n, " variables");
  }
  const auto& sigma0 = problem.options.sigma0.values;
  if (sigma0.size() > 1 && std::ssize(sigma0) != n) {
    reject("sigma0 has ", sigma0.size(), " entries, but it must have one, or one for each of the ",
           n, " variables");
  }
  // The search needs room on both sides of its start, within the range of its float type.
  const double largest = problem.single_precision() ? 1e24 : 1e120;
  for (Index i = 0; i < n; ++i) {
    const double x = problem.x0[i];
    const auto [low, high] = problem.bounds(i);
    if (!(low <= high)) {
      reject("bounds[", i, "] is (", low, ", ", high, "), but low must not exceed high",
             describe_bounds(problem));
    }
    if (!(std::abs(x) <= largest))
      reject("x0[", i, "] is ", x, ", but it must be finite and at most ", largest, " in size");
    if (x < low || x > high) {
      reject("x0[", i, "] is ", x, ", but it must lie within its bounds [", low, ", ", high, "]",
             describe_bounds(problem));
    }
    if (sigma0.empty()) continue;
    const double sigma = sigma0[sigma0.size() > 1 ? i : 0];
    const bool unused = low == high && sigma == 0;
    if (!(sigma >= 1 / largest && sigma <= largest) && !unused) {
      reject(sigma0.size() > 1 ? text("sigma0[", i, "]") : "sigma0", " is ", sigma,
             ", but it must be positive, from ", 1 / largest, " to ", largest);
    }
  }
}

void check_options(const Options& options) {
  check_settings(options.method);
  if (options.max_evals)
    require(*options.max_evals >= 1, "max_evals", *options.max_evals, "at least 1");
  require(options.keep_evaluations.value_or(0) >= 0, "keep_evaluations",
          options.keep_evaluations.value_or(0), "a number of bytes, or 0");
  if (options.max_time)
    require(*options.max_time > 0, "max_time", *options.max_time, "a positive number of seconds");
  if (options.target) require(!std::isnan(*options.target), "target", *options.target, "a number");
  if (options.tol) require(*options.tol >= 0, "tol", *options.tol, "at least 0");
  if (options.restarts)
    require(*options.restarts >= 0, "restarts", *options.restarts, "at least 0");
  if (options.popsize) {
    require(*options.popsize >= 2 && *options.popsize <= most_popsize, "popsize", *options.popsize,
            text("from 2 to ", most_popsize));
  }
  if (options.checkpoint_interval) {
    require(*options.checkpoint_interval >= 0, "checkpoint_interval", *options.checkpoint_interval,
            "at least 0");
  }
  for (const auto& [name, count] :
       {std::pair{"threads", options.threads}, {"workers", options.workers}}) {
    require(count == -1 || (count >= 1 && count <= 1024), name, count,
            "from 1 to 1024, or -1 for all cores");
  }
  if (const std::optional<double> tolerance = options.constraint_tolerance)
    require(*tolerance >= 0, "constraint_tolerance", *tolerance, "at least 0");
  require(std::ssize(options.constraints) <= most_constraints, "the number of constraints",
          options.constraints.size(), text("at most ", most_constraints));
  for (std::size_t k = 0; k < options.constraints.size(); ++k) {
    const Constraint& c = options.constraints[k];
    if (!(c.low <= c.high) || c.low == HUGE_VAL || c.high == -HUGE_VAL) {
      reject("constraint ", k, " has the limits (", c.low, ", ", c.high, "), which no value meets");
    }
  }
}

void check_coefficients(const Problem& problem) {
  for (std::size_t k = 0; k < problem.options.constraints.size(); ++k) {
    const Constraint& constraint = problem.options.constraints[k];
    if (constraint.function && !constraint.coefficients.empty())
      reject("constraint ", k,
             " has a function and coefficients, but it must have only one of them");
    for (const auto& [variable, value] : constraint.coefficients) {
      if (variable >= problem.x0.size() || !std::isfinite(value)) {
        reject("constraint ", k, " has the coefficient ", value, " for variable ", variable,
               ", but it must be finite, and for one of the ", problem.size(), " variables");
      }
      if (value != 0 && !problem.variables.empty() &&
          std::holds_alternative<Choice>(problem.variables[variable].type)) {
        reject("constraint ", k, " has a coefficient for '", problem.variables[variable].name,
               "', but the column of a Choice must be left unused");
      }
    }
  }
}

void check_objectives(const Problem& problem) {
  const Options& options = problem.options;
  if (!problem.has_front()) {
    if (!options.maximize_each.empty())
      reject("maximize has several flags, but there is one objective");
    return;
  }
  const Index flags = std::ssize(options.maximize_each);
  require(flags <= most_objectives, "the length of maximize", flags,
          text("at most ", most_objectives, ", the most objectives"));
  require(options.objectives >= 0 && options.objectives <= most_objectives, "objectives",
          options.objectives, text("from 1 to ", most_objectives));
  require(flags <= 1 || options.objectives == Options::several || flags == options.objectives,
          "the length of maximize", flags, text(options.objectives, ", the number of objectives"));
  if (!options.max_evals && !options.max_time)
    reject(
        "a Pareto front can always be refined, so it needs a budget: give max_evals or max_time");
  if (options.noisy)
    reject(
        "noisy is set, but a Pareto front needs exact values, since luck would dominate; fix the "
        "objective's seed, or average repeats inside it");
  for (const auto& [name, given] : {std::pair{"target", options.target.has_value()},
                                    {"tol", options.tol.has_value()},
                                    {"restarts", options.restarts.has_value()},
                                    {"float32", problem.single_precision()},
                                    {"a distribution", problem.distribution != nullptr}}) {
    if (given) reject(name, " is for one objective, so it must be left out with several");
  }
}

}  // namespace

void check_settings(Method method) {
  struct Checker {
    void operator()(const char* name, double value, Sign sign) const {
      const bool positive = sign == Sign::positive;
      require(std::isfinite(value) && (positive ? value > 0 : value >= 0), name, value,
              positive ? "finite and positive" : "finite and not negative");
    }
    void operator()(const char* name, std::optional<double> value, Sign sign) const {
      if (value) (*this)(name, *value, sign);
    }
    void operator()(const char* /*name*/, bool /*value*/) const {}
    void operator()(const char* /*name*/, Shaping /*value*/) const {}
    void operator()(const char* /*name*/, StepRule /*value*/) const {}
  };
  std::visit([](auto& settings) { settings.fields(Checker{}); }, method.settings);
}

Problem::Problem(const Start& start, const Options& given) : options(given), outputs(given) {
  options.noisy = options.noisy || options.pass_seed;
  options.known = {};
  if (has_front()) {
    if (options.maximize && options.maximize_each.empty()) options.maximize_each = {true};
    options.maximize = false;
    if (options.objectives == Options::several && options.maximize_each.size() > 1)
      options.objectives = static_cast<int>(options.maximize_each.size());
    outputs = Outputs(options);
  }
  if (const auto* point = std::get_if<0>(&start.value)) {
    require(std::ssize(*point) <= most_variables, "the length of x0", point->size(),
            text("at most ", most_variables));
    x0.assign(point->begin(), point->end());
  } else if (const auto* typed = std::get_if<1>(&start.value)) {
    if (!options.bounds.empty())
      reject("bounds must be left out with typed variables, which carry their own");
    variables.assign(typed->begin(), typed->end());
    for (const Variable& variable : variables) {
      const Plain found = plain(variable);
      x0.push_back(found.start);
      options.bounds.push_back(found.bounds);
    }
  } else {
    distribution = std::get<2>(start.value)->clone();
    x0.assign(distribution->sample(2, 0).columns, 0.0);
  }
  if (!options.seed) {
    std::random_device entropy;
    // 53 bits survive a trip through JSON or a spreadsheet.
    options.seed = ((std::uint64_t{entropy()} << 32U) | entropy()) >> 11U;
  }
  check();
}

Range Problem::bounds(Index i) const {
  return options.bounds.empty() ? Range{} : options.bounds[options.bounds.size() > 1 ? i : 0];
}

bool Problem::has_linear_constraints() const {
  return std::ranges::any_of(options.constraints,
                             [](const Constraint& each) { return !each.coefficients.empty(); });
}

std::vector<double> Problem::all_constraints(std::span<const double> x,
                                             std::span<const double> given,
                                             const Outcome& outcome) const {
  std::vector<double> row(given.begin(), given.end());
  row.resize(outputs.constraint_count());
  outputs.write_constraints(outcome, row);
  for (std::size_t k = 0; k < options.constraints.size(); ++k) {
    if (options.constraints[k].coefficients.empty()) continue;
    row[k] = 0;
    for (const auto& [variable, value] : options.constraints[k].coefficients)
      row[k] += value * x[variable];
  }
  return row;
}

void Problem::check() const {
  if (x0.empty()) reject("x0 is empty, but it must have at least one variable");
  if (distribution &&
      (!options.bounds.empty() || !options.sigma0.values.empty() || single_precision())) {
    reject(
        "bounds, sigma0 and dtype must be left out when x0 is a distribution, which sets its own");
  }
  check_point(*this);
  check_variables(*this);
  check_options(options);
  check_coefficients(*this);
  check_objectives(*this);
}

}  // namespace natevo::detail
