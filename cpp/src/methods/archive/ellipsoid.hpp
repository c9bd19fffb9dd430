#pragma once

#include "kernels/eigen.hpp"
#include "shared/state.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The points x = centre + radius (z shape) .* units with |z| <= 1, for rows z. Unlike the search
/// distribution it lives in the folded coordinates, which the objective sees.
struct Ellipsoid {
  Ellipsoid(const Array<double>& middle, const Array<double>& sizes);

  /// The matrix that turns a row z into x - centre.
  Matrix axes() const;
  /// Turns columns x into columns z.
  Matrix locate(const Matrix& points) const;
  /// Changes the shape so that a function with this curvature in z becomes rounder. Curvatures
  /// count as at least `floor`, plus `share` of their mean.
  void round_off(const Matrix& curvature, double floor, double share, double rate);
  void forget_shape() { shape = inverse.setIdentity(); }
  void visit(StateVisitor& visitor);

  Array<double> centre, units;
  double radius = 1;
  Matrix shape, inverse;
};

}  // namespace natevo::detail::NATEVO_ISA
