#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "natevo/optimizer.hpp"
#include "problem/outputs.hpp"
#include "shared/state.hpp"

namespace natevo::detail {

constexpr Index most_variables = 200'000'000;
constexpr Index most_popsize = 10'000'000;

/// What the user asked for.
struct Problem {
  /// In the user's units. Typed variables supply it, and `options.bounds`. For a distribution it
  /// is all zeros and only gives the dimension.
  std::vector<double> x0;
  std::vector<Variable> variables;
  std::shared_ptr<const Distribution> distribution;
  Options options;
  Outputs outputs;

  Problem() = default;
  /// Checks every argument, and draws a seed if none is given.
  Problem(const Start& start, const Options& given);

  Index size() const { return std::ssize(x0); }
  Range bounds(Index i) const;
  std::uint64_t seed() const { return options.seed.value_or(0); }
  /// Turns the user's values into ones to minimise, and back.
  double sign() const { return options.maximize ? -1.0 : 1.0; }
  /// The target as a value to get down to; NaN without one.
  double goal() const { return sign() * options.target.value_or(std::nan("")); }
  /// Options::tol, or 0. Less than one digit would not even ask the search to contract.
  double tol() const { return std::min(options.tol.value_or(0), 0.1); }
  /// There are several objectives.
  bool has_front() const { return options.objectives != 1; }
  bool constrained() const { return outputs.constraint_count() > 0; }
  bool has_linear_constraints() const;
  /// The values of the options' constraints, with the linear ones computed from x, and then the
  /// outcome's own.
  std::vector<double> all_constraints(std::span<const double> x, std::span<const double> given,
                                      const Outcome& outcome) const;
  bool single_precision() const { return options.dtype == Dtype::float32; }

  /// What makes it this problem: a checkpoint is resumed only if all of this agrees.
  void visit_identity(StateVisitor& visitor);
  /// What may change when a run is resumed.
  void visit_limits(StateVisitor& visitor);
  /// Throws std::invalid_argument, naming the argument, the value and the rule.
  void check() const;
};

void check_settings(Method method);
void visit_method(StateVisitor& visitor, const char* name, Method& method);

}  // namespace natevo::detail
