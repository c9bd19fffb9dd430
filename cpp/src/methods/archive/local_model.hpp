#pragma once

#include "methods/archive/neighbourhood.hpp"
#include "methods/archive/surrogate.hpp"

namespace natevo::detail::NATEVO_ISA {

/// An increasing function of a rise in the value, with slope 1 at 0 (Box and Cox). The power is 1,
/// 1/2 or 0.
struct Warp {
  double power = 1, shift = 1;

  double operator()(double rise) const;
};

/// What the model expects of its step.
struct Forecast {
  /// The merit at the centre, and by how much its warped rise should fall.
  double merit = 0, gain = 0;
  Warp warp;

  /// The share of that gain which came about.
  double ratio(double new_merit) const { return -warp(new_merit - merit) / gain; }
};

/// Fits all outputs near the best point, and finds the step that they suggest. From one fit to the
/// next it keeps only the prior, and the weights that make one merit of value and constraints.
class LocalModel {
 public:
  /// Returns false if there is no model.
  bool find_step(const Neighbourhood& near, double radius);
  void forget_weights() { weights.resize(0); }
  void visit(StateVisitor& visitor, Index constraints);

  /// The step and its curvature, in multiples of `unit` for the value.
  ModelStep step;
  double unit = 1;
  Forecast forecast;
  /// For Neighbourhood::merit.
  Vector weights;

 private:
  /// The rows of the neighbourhood that the fit uses.
  static Array<Index> choose_rows(const Neighbourhood& near);
  /// Fits with the likelier of two priors. The rows are outputs, or else `alternatives`, of which
  /// it takes the likeliest. Returns that row, or -1 if there is no fit.
  Index fit(const Matrix& changes, const Vector& importance, Index d, bool alternatives);
  bool fit_value(const Array<double>& rises, Index d);
  /// Scales each constraint to a slope of 1, and returns the factors.
  Vector level_constraints(const Neighbourhood& near, Goal& goal, Vector& origin);
  void weigh_constraints(const Goal& goal, const Vector& origin, const Vector& factors,
                         double radius);

  Surrogate surrogate_;
  double bend_ = 0.02;
  /// The next fit tries a larger bend, not a smaller one.
  bool upwards_ = false;
  /// The price of a unit of distance from the feasible set, and each constraint's multiplier.
  double penalty_ = 0;
  Vector multipliers_;
};

}  // namespace natevo::detail::NATEVO_ISA
