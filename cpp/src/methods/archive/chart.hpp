#pragma once

#include "kernels/eigen.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The unfolded coordinate nearest to the box that folds to x, or to the bound that x is beyond.
double unfold(const Box<double>& box, Index j, double x);

/// The coordinates in which the model sees the search, with the mean at 0.
///
/// The search is unfolded, and there a smooth objective has a crease wherever the box folds. So the
/// chart follows the folded variable, which the objective sees, scaled to agree with the unfolded
/// one at the mean. The exception is a coordinate that has settled on a bound: in the rounded edge
/// the unfolded objective is smooth and has a minimum.
class Chart {
 public:
  /// `box` may be null, and then `deviations` is not read.
  Chart(const Box<double>* box, const Array<double>& mean, const Array<double>& deviations);

  /// Turns unfolded points, one per row, into rows u, whose positions are (u - origin) / slope.
  void place(Matrix& points) const;
  Array<double> origin() const;
  /// The unfolded step from the mean to a position, or to the nearest one within the bounds.
  Array<double> step_to(const Array<double>& position) const;
  /// The unfolded step from the mean to a folded point.
  Array<double> step_to_folded(const Array<double>& point) const;

  /// The positions of the bounds: infinite where a coordinate has settled, and empty without a box.
  Array<double> low, high;
  /// The change of each folded variable per unit of position.
  Array<double> slope;
  Array<bool> settled;

 private:
  double step_to_folded(Index j, double x) const;

  const Box<double>* box_;
  Array<double> mean_, folded_mean_;
  /// The mean's mirror image between the two folds nearest to the box.
  Array<double> image_;
  Array<bool> mirrored_;
};

}  // namespace natevo::detail::NATEVO_ISA
