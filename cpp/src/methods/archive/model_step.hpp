#pragma once

#include "methods/archive/quadratic_program.hpp"
#include "methods/archive/surrogate.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Asks that low <= normals z <= high. There may be no rows.
struct Fence {
  Matrix normals;
  Vector low, high;
};

/// What is asked of a row of outputs: first the value or the residuals, then the constraints.
struct Goal {
  /// 0 if the first output is the value.
  Index residuals = 0;
  Vector low, high;

  Index objectives() const { return residuals > 0 ? residuals : 1; }
  double value(const Vector& y) const {
    return residuals > 0 ? y.head(residuals).squaredNorm() : y[0];
  }
  /// By how much each constraint is above `high` or below `low`.
  Vector excess(const Vector& y) const;
};

/// Finds the best point of a surrogate within the unit ball, by sequential quadratic programming on
/// the surrogate itself. So a single evaluation can follow a curved valley or boundary.
///
/// The point is first as feasible as a smaller ball allows, and then has the least value that is no
/// less so (Byrd and Omojokun).
class ModelStep {
 public:
  /// `origin` holds the outputs at z = 0. The constraints should have slopes of similar size.
  void find(const Surrogate& model, const Vector& origin, const Goal& goal, const Fence& fence);

  /// The point, and the outputs predicted there.
  Vector z, y;
  Vector multipliers;
  /// The curvature of the Lagrangian, and the length of the value's gradient, as the step began.
  Matrix curvature;
  double slope = 0;

 private:
  void restore(const Goal& goal);
  void descend(const Goal& goal);
  void begin(const Goal& goal);
  /// Sets the program's limits so that they are exact at `at`, where the outputs are `outputs`.
  void limit(const Goal& goal, const Vector& at, const Vector& outputs);
  /// Moves towards the program's solution as far as lowers the merit. Returns the gain.
  template <class Merit>
  double advance(const Goal& goal, double radius, const Merit& merit);

  const Surrogate* model_ = nullptr;
  const Vector* origin_ = nullptr;
  const Fence* fence_ = nullptr;
  QuadraticProgram program_;
};

}  // namespace natevo::detail::NATEVO_ISA
