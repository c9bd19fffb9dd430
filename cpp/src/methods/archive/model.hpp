#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

constexpr Index quadratic_terms(Index d) { return (d + 1) * (d + 2) / 2; }

/// A model of the archive's values. The scores of a Gaussian are the monomials of degree 1 and 2,
/// so fitting a quadratic is the sampled-Fisher solve, weighted and damped. It is solved in the
/// dual form, where terms of higher degree cost nothing more. The object keeps its work space.
class ArchiveModel {
 public:
  /// Fits `values` at the rows of Z; the last `recent` rows grade the fit. z A is a point in the
  /// caller's coordinates. Returns false if there is no model.
  bool fit(const Matrix& Z, const ConstVectorMap& values, const Matrix& A, Index recent);

  /// The derivatives at 0 of the model, which predicts an increasing function of the values.
  Vector g;
  Matrix H;
  /// The rank correlation of the recent values with their leave-one-out predictions.
  double tau = 0;

 private:
  bool normalise(const Matrix& Z, const ConstVectorMap& values, const Matrix& A, Index recent);
  void assemble_kernel();
  void assemble_columns(Index graded);
  /// Picks the target that is predicted best, and sets tau.
  Index grade(Index graded, Index recent);
  /// Sets g and H for the target in that column.
  void differentiate(Index target);
  bool underdetermined() const { return n < quadratic_terms(d); }

  Index n = 0, d = 0;
  /// Points and values in units that make the recent ones typical, and the weight of each row.
  double z_unit = 1;
  Matrix Z_, Zt_;
  Array<double> zz, y, w;
  /// The caller's axes as columns, scaled to a mean length of 1, and their squared lengths.
  Matrix A_;
  Array<double> aa;
  /// One column per point: the squares of its coordinates for the caller, each over its variance.
  Matrix Ut_;
  /// [kernel, free columns, targets, a unit column for each graded row], and the Gram matrix of
  /// all but the kernel.
  Matrix M_, F_, work_;
};

}  // namespace natevo::detail::NATEVO_ISA
