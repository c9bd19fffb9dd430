// Finds methods by name, and decides which suit a problem.
#include "problem/catalog.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/distribution/distribution_strategy.hpp"
#include "shared/backend.hpp"
#include "shared/errors.hpp"

namespace natevo {
namespace {

template <class... Each>
std::array<Method, sizeof...(Each)> all_methods(const std::variant<Each...>& /*tag*/) {
  return {Method(Each{})...};
}

std::string letters(std::string_view name) {
  std::string kept;
  for (const char letter : name) {
    if (letter == '-' || letter == '_' || letter == ' ') continue;
    kept += static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter);
  }
  return kept;
}

}  // namespace

Method::Method(std::string_view name) {
  std::string known;
  for (const Method& method : all_methods(settings)) {
    if (letters(method.name()) == letters(name)) {
      settings = method.settings;
      return;
    }
    known += detail::text(known.empty() ? "" : ", ", method.name());
  }
  detail::reject("method is \"", name, "\", but it must be one of: ", known);
}

std::string_view Method::name() const {
  return std::visit([](const auto& chosen) { return chosen.name; }, settings);
}

namespace detail {
namespace {

constexpr double gibibyte = 1 << 30U;
constexpr double most_bytes = 8 * gibibyte;

double bytes(const Plan& plan, const Problem& problem, const Space& space, Index popsize) {
  const auto lambda = static_cast<double>(popsize);
  // A distribution's method grows with its parameters, not with its variables.
  const auto d = static_cast<double>(
      problem.distribution ? std::ssize(problem.distribution->parameters()) : space.dimension());
  const double numbers = (plan.footprint == nullptr ? 0 : plan.footprint(d, lambda)) +
                         (problem.options.bounds.empty() ? 0 : 7 * d);
  return numbers * (problem.single_precision() ? 4 : 8) +
         8 * lambda *
             static_cast<double>(8 + problem.outputs.constraint_count() +
                                 problem.outputs.residual_count() + std::ssize(space.choices()));
}

Method choose_method(const Problem& problem, const Space& space) {
  if (!std::holds_alternative<Auto>(problem.options.method.settings)) return problem.options.method;
  if (problem.distribution) return NES{};
  const Index d = space.dimension();
  const Index popsize = problem.options.popsize.value_or(4);
  const bool in_pairs = d >= 2 && popsize >= 4 && popsize % 2 == 0;
  // Ranks alone need thousands of generations to hold many constraints, and steps a few.
  const bool modelled = problem.constrained() || problem.outputs.residual_count() > 0;
  if (problem.single_precision() || d > (modelled ? 300 : 100)) {
    const bool roomy = d <= 1'000'000;
    if (!in_pairs || !roomy) return SNES{};
    // Merits change with their multipliers, and discrete variables have no slopes.
    const bool plain =
        !problem.constrained() && space.integers().empty() && space.choices().empty();
    return plain && d > 100 ? Method(LMNES{}) : Method(CRFMNES{});
  }
  return ArchiveNES{};
}

bool within_limits(const Plan& plan, const Problem& problem, const Space& space, Index popsize) {
  return popsize <= most_popsize && bytes(plan, problem, space, popsize) <= most_bytes;
}

Plan checked_plan(const Method& method, const Problem& problem, const Space& space) {
  const Index d = space.dimension();
  const std::string name = text("method \"", method.name(), "\"");
  Plan plan;
  if (problem.distribution) {
    plan = distribution_plan(method, *problem.distribution);
  } else if (d > 0) {
    plan = backend().plan(method.settings, d);
    if (d < plan.least_dimension) {
      reject(name, " needs at least ", plan.least_dimension, " free variables, but there is ", d,
             "; use \"xnes\" or \"snes\"");
    }
    if (problem.single_precision() && !plan.linear) {
      reject("dtype is float32, but ", name,
             " needs float64; \"lm-nes\", \"snes\", \"crfmnes\", \"r1nes\", \"pgpe\" and "
             "\"openai-es\" take float32");
    }
  }
  if (plan.objection != nullptr) reject(plan.objection);

  // With noise, constraints or discrete variables, the ranks have to carry a generation.
  const bool all_real = space.integers().empty() && space.choices().empty();
  if (plan.uses_model && (problem.options.noisy || problem.constrained() || !all_real)) {
    plan.popsize = std::max(plan.popsize, default_popsize(d));
    // Steps model the constraints too.
    plan.uses_model = all_real && !problem.options.noisy;
  }
  if (!space.choices().empty()) {
    plan.popsize = std::max(plan.popsize, 2 + default_popsize(d + std::ssize(space.choices())));
  }
  if (plan.mirrored) plan.popsize += plan.popsize % 2;
  plan.popsize = problem.options.popsize.value_or(plan.popsize);
  if (d == 0 && space.choices().empty()) {
    // Every variable is pinned, so there is one point to evaluate.
    plan.popsize = plan.least_popsize = 1;
  }
  require(plan.popsize >= plan.least_popsize, "popsize", plan.popsize,
          text("at least ", plan.least_popsize, " for ", name, " with these settings"));
  if (plan.mirrored && plan.popsize % 2 != 0) {
    reject("popsize is ", plan.popsize, ", but ", name,
           " samples in mirrored pairs here, so it must be even; use ", plan.popsize + 1);
  }
  if (!within_limits(plan, problem, space, plan.popsize)) {
    reject(name, " with ", d, " variables and popsize ", plan.popsize, " would need ",
           std::ceil(bytes(plan, problem, space, plan.popsize) / gibibyte),
           " GiB, but the limits are ", most_bytes / gibibyte, " GiB and popsize ", most_popsize,
           "; use a smaller popsize, or \"snes\" or \"crfmnes\", whose memory is linear in the "
           "variables");
  }
  return plan;
}

}  // namespace

Recipe::Recipe(const Problem& problem, const Space& space, const Method& chosen)
    : problem(problem), space(space) {
  choose(chosen);
}

void Recipe::choose(const Method& chosen) {
  const Method found =
      std::holds_alternative<Auto>(chosen.settings) ? choose_method(problem, space) : chosen;
  plan = checked_plan(found, problem, space);
  method = found;
  if (problem.options.popsize || plan.popsize == 1) return;
  const Index unit = plan.mirrored ? std::lcm(crowd, Index{2}) : crowd;
  const Index filled = (plan.popsize + unit - 1) / unit * unit;
  if (fits(filled)) plan.popsize = filled;
}

bool Recipe::fits(Index popsize) const { return within_limits(plan, problem, space, popsize); }

}  // namespace detail
}  // namespace natevo
