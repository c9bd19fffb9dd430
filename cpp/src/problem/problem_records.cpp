// A problem as checkpoint records. The names are the user's, so that a mismatch can be reported.
#include "problem/problem.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

struct SettingVisitor {
  StateVisitor& visitor;

  void operator()(const char* name, double& value, Sign /*sign*/) const { visitor(name, value); }
  void operator()(const char* name, std::optional<double>& value, Sign /*sign*/) const {
    visit_optional(visitor, name, value);
  }
  void operator()(const char* name, bool& value) const { visitor(name, value); }
  template <class Enum>
  void operator()(const char* name, Enum& value) const {
    visit_enum(visitor, name, value, static_cast<Enum>(names_of(value).size() - 1));
  }
};

/// Anything with `low` and `high`, as alternating numbers.
template <class Interval>
void visit_intervals(StateVisitor& visitor, const char* name, std::vector<Interval>& intervals) {
  std::vector<double> ends;
  for (const Interval& interval : intervals) ends.insert(ends.end(), {interval.low, interval.high});
  visit_sized(visitor, name, ends);
  intervals.resize(ends.size() / 2);
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    intervals[i].low = ends[2 * i];
    intervals[i].high = ends[2 * i + 1];
  }
}

/// A list of entries that each have a name. It grows as they load, so a false count cannot exhaust
/// memory.
template <class Entry, class Visit>
void visit_list(StateVisitor& visitor, const char* name, std::vector<Entry>& list,
                const Visit& visit) {
  const StateVisitor::Scope scope(visitor, name);
  Index count = std::ssize(list);
  visitor.index("count", count, most_variables);
  for (Index i = 0; i < count; ++i) {
    const StateVisitor::Scope entry(visitor, text(i).c_str());
    expect_consistent(!visitor.loading() || visitor.count_of("name", -1) >= 0, name);
    visit(visitor.loading() ? list.emplace_back() : list[i]);
  }
}

template <class Scale>
void visit_type(StateVisitor& visitor, Scale& scale) {
  std::array ends{scale.low, scale.high};
  visit_fixed(visitor, "range", ends);
  scale.low = ends[0];
  scale.high = ends[1];
  visitor("log", scale.log);
}

void visit_type(StateVisitor& visitor, Choice& choice) {
  visit_list(visitor, "choices", choice.labels,
             [&](std::string& label) { visit_sized(visitor, "name", label); });
}

void visit_variable(StateVisitor& visitor, Variable& variable) {
  visit_sized(visitor, "name", variable.name);
  auto type = static_cast<Index>(variable.type.index());
  visitor.index("type", type, 2);
  if (visitor.loading())
    variable.type = std::array<decltype(variable.type), 3>{Real{}, Integer{}, Choice{}}[type];
  std::visit(
      [&](auto& chosen) {
        visit_type(visitor, chosen);
        visit_optional(visitor, "start", chosen.start);
      },
      variable.type);
}

/// As a sparse matrix with a row for each constraint.
void visit_coefficients(StateVisitor& visitor, std::vector<Constraint>& constraints) {
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> values;
  for (Index k = 0; k < std::ssize(constraints); ++k) {
    for (const auto& [variable, value] : constraints[k].coefficients) {
      rows.push_back(k);
      columns.push_back(static_cast<Index>(variable));
      values.push_back(value);
    }
  }
  const StateVisitor::Scope scope(visitor, "coefficients");
  visit_sized(visitor, "rows", rows);
  visit_sized(visitor, "columns", columns);
  visit_sized(visitor, "values", values);
  for (std::size_t i = 0; i < rows.size() && visitor.loading(); ++i) {
    expect_consistent(i < columns.size() && i < values.size() && rows[i] >= 0 &&
                          rows[i] < std::ssize(constraints),
                      "coefficients");
    constraints[rows[i]].coefficients.push_back({static_cast<std::size_t>(columns[i]), values[i]});
  }
}

/// The number of several objectives is among the outputs, since it may not have been given.
void visit_objectives(StateVisitor& visitor, Options& options) {
  bool several = options.objectives != 1;
  visitor("objectives", several);
  if (!several) return;
  const Outputs outputs(options);
  std::vector<std::uint8_t> flags(most_objectives);
  for (Index i = 0; i < most_objectives; ++i) flags[i] = outputs.sign(i) < 0 ? 1 : 0;
  visit_fixed(visitor, "maximize_each", flags);
  if (!visitor.loading()) return;
  options.objectives = Options::several;
  options.maximize_each.assign(flags.begin(), flags.end());
}

}  // namespace

void visit_method(StateVisitor& visitor, const char* name, Method& method) {
  const StateVisitor::Scope scope(visitor, name);
  std::string label(method.name());
  visit_sized(visitor, "name", label);
  if (visitor.loading()) method = Method(label);
  std::visit([&](auto& settings) { settings.fields(SettingVisitor{visitor}); }, method.settings);
}

void Problem::visit_identity(StateVisitor& visitor) {
  const StateVisitor::Scope scope(visitor, "problem");
  visit_list(visitor, "variables", variables,
             [&](Variable& variable) { visit_variable(visitor, variable); });
  visit_sized(visitor, "x0", x0);
  expect_consistent(variables.empty() || variables.size() == x0.size(), "variables");

  std::vector<double> parameters =
      distribution ? distribution->parameters() : std::vector<double>();
  const std::size_t expected = parameters.size();
  visit_sized(visitor, "distribution", parameters);
  if (parameters.size() != expected) {
    throw CheckpointError(
        text("it is of a search on ",
             parameters.empty() ? "no distribution"
                                : text("a distribution with ", parameters.size(), " parameters"),
             ", and loading was given ", expected == 0 ? "none" : text("one with ", expected)));
  }
  if (visitor.loading() && distribution) {
    std::unique_ptr<Distribution> start = distribution->clone();
    start->set_parameters(parameters);
    distribution = std::move(start);
  }

  visit_method(visitor, "method", options.method);
  visit_sized(visitor, "sigma0", options.sigma0.values);
  visit_intervals(visitor, "bounds", options.bounds);
  visit_intervals(visitor, "constraints", options.constraints);
  visit_coefficients(visitor, options.constraints);
  visit_optional(visitor, "constraint_tolerance", options.constraint_tolerance);
  visitor("maximize", options.maximize);
  visit_objectives(visitor, options);
  visitor("pass_seed", options.pass_seed);
  visitor("noisy", options.noisy);
  visit_optional(visitor, "popsize", options.popsize);
  visit_enum(visitor, "dtype", options.dtype, Dtype::float32);
  visit_optional(visitor, "seed", options.seed);
  expect_consistent(options.seed.has_value(), "seed");
}

void Problem::visit_limits(StateVisitor& visitor) {
  const StateVisitor::Scope scope(visitor, "limits");
  visit_optional(visitor, "max_evals", options.max_evals);
  visit_optional(visitor, "max_time", options.max_time);
  visit_optional(visitor, "target", options.target);
  visit_optional(visitor, "tol", options.tol);
  visit_optional(visitor, "restarts", options.restarts);
  visit_optional(visitor, "keep_evaluations", options.keep_evaluations);
  Index threads = options.threads + 1;
  visitor.index("threads_plus_one", threads, 1025);
  options.threads = static_cast<int>(threads - 1);
}

}  // namespace natevo::detail
