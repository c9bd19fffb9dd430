#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A quadratic fitted to the archive. The scores of a Gaussian are the monomials of degree 1 and 2,
/// so this is the sampled-Fisher solve, weighted and damped. It keeps its work space.
class ArchiveModel {
 public:
  /// Fits `values` at the rows of Z; the last `recent` rows grade the fit. |z A|^2 is a bowl that
  /// is round in the caller's coordinates. Returns false if there is no model.
  bool fit(const Matrix& Z, const ConstVectorMap& values, const Matrix& A, Index recent);

  /// The model is g'z + z'Hz / 2, up to an increasing function.
  Vector g;
  Matrix H;
  /// The rank correlation of the recent values with their leave-one-out predictions.
  double tau = 0;

 private:
  Matrix Z_, Zt_, K_, X_, F_, work_, inverse_, errors_;
};

}  // namespace natevo::detail::NATEVO_ISA
