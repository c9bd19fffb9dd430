#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "natevo/options.hpp"
#include "natevo/outcome.hpp"
#include "shared/state.hpp"

namespace natevo::detail {

constexpr Index most_constraints = 100'000;
constexpr Index most_residuals = 10'000'000;
constexpr Index most_objectives = 4;

/// Its residuals, or the values of several objectives, which a run keeps in their place.
inline const std::vector<double>& columns_of(const Outcome& outcome) {
  return outcome.values.empty() ? outcome.residuals : outcome.values;
}

/// What an evaluation gives beside its value. Options::constraints are known from the start; the
/// first outcome that has not failed adds its own constraints after them, and its residuals.
class Outputs {
 public:
  static constexpr double loosest_tolerance = 1e-8;

  Outputs() = default;
  explicit Outputs(const Options& options);

  Index residual_count() const { return residuals_.value_or(0); }
  /// For several objectives: their number, or 0 until it is known.
  Index objective_count() const { return residual_count(); }
  /// Turns the values of one of them into ones to minimise.
  double sign(Index objective) const { return signs_[objective]; }
  /// The value, the residuals' sum of squares, or the signed mean of several objectives.
  double value_of(const Outcome& outcome) const;
  const std::vector<Index>& residual_shape() const { return residual_shape_; }
  /// Of all constraints.
  Index constraint_count() const { return std::ssize(low_); }
  Index inequality_count() const { return inequalities_.value_or(0); }
  Index equality_count() const { return equalities_.value_or(0); }
  std::span<const double> low() const { return low_; }
  std::span<const double> high() const { return high_; }
  /// How far each may be broken. Those that the user has left out grow with note_sizes(), so a
  /// feasible point stays feasible.
  std::span<const double> tolerances() const { return tolerances_; }
  /// Takes the values of all constraints at one point.
  void note_sizes(std::span<const double> constraints);

  /// A plain number would change nothing.
  bool are_plain() const { return residuals_ == 0 && inequalities_ == 0 && equalities_ == 0; }
  /// Throws std::invalid_argument, with nothing changed, if the sizes differ from earlier ones.
  /// Returns whether there are now more residuals or constraints.
  bool admit(const Outcome& outcome);
  /// Writes the outcome's constraints into their columns of `row`; NaN if it failed without them.
  void write_constraints(const Outcome& outcome, std::span<double> row) const;

  void visit(StateVisitor& visitor);

 private:
  void check_objectives(const Outcome& outcome) const;
  void add_limits();
  void set_tolerances();

  bool maximize_ = false, has_front_ = false;
  std::array<double, most_objectives> signs_{};
  Index declared_ = 0;
  std::optional<Index> residuals_, inequalities_, equalities_;
  std::vector<Index> residual_shape_;
  std::optional<double> given_tolerance_;
  std::vector<double> low_, high_, tolerances_;
  /// The largest absolute value that each constraint has had.
  std::vector<double> sizes_;
};

}  // namespace natevo::detail
