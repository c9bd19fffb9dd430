#include "methods/archive/ellipsoid.hpp"

#include <algorithm>

#include "kernels/spectrum.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {

Ellipsoid::Ellipsoid(const Array<double>& middle, const Array<double>& sizes)
    : centre(middle),
      units(sizes),
      shape(Matrix::Identity(sizes.size(), sizes.size())),
      inverse(shape) {}

Matrix Ellipsoid::axes() const { return shape * (radius * units).matrix().asDiagonal(); }

Matrix Ellipsoid::locate(const Matrix& points) const {
  const Array<double> scale = (radius * units).inverse();
  Matrix offsets(points.rows(), points.cols());
  for (Index j = 0; j < points.rows(); ++j)
    offsets.row(j) = (points.row(j).array() - centre[j]) * scale[j];
  return product(inverse.transpose(), offsets);
}

void Ellipsoid::round_off(const Matrix& curvature, double floor, double share, double rate) {
  constexpr double most_condition = 1e8;
  if (!curvature.allFinite()) return;
  Vector h;
  Matrix U;
  symmetric_spectrum(curvature, h, U);
  const Array<double> logs = (h.array().abs() + share * h.array().abs().mean() + floor).log();
  const Vector factors = (-rate * (logs - logs.mean())).exp();
  const auto symmetric = [&](const Vector& values) {
    return product(U.transpose(), Matrix(values.asDiagonal() * U));
  };
  const Matrix next = product(symmetric(factors), shape);
  const Matrix next_inverse = product(inverse, symmetric(factors.cwiseInverse()));
  if (next.norm() * next_inverse.norm() < std::max(most_condition, shape.norm() * inverse.norm())) {
    shape = next;
    inverse = next_inverse;
  }
}

void Ellipsoid::visit(StateVisitor& visitor) {
  visitor("centre", centre.data(), centre.size());
  visitor("units", units.data(), units.size());
  visitor("radius", radius);
  visitor("shape", shape.data(), shape.size());
  visitor("inverse_shape", inverse.data(), inverse.size());
}

}  // namespace natevo::detail::NATEVO_ISA
