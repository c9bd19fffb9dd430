#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Every output's change from z = 0, as a polynomial of degree 4 with a Gaussian prior on its
/// terms.
///
/// The fit is in the dual form: one Cholesky factorisation of the points' kernel matrix, with a
/// right-hand side for each output. The terms of each degree above 2 are expected to be smaller in
/// variance by the factor `bend`. What lies beyond degree 4 counts as an error, so distant points
/// weigh little. The object keeps its work space.
class Surrogate {
 public:
  /// Takes the points, and the caller's axes, along which terms are likeliest, as columns. With
  /// `round`, curvature is taken to be the same in all directions as far as the points allow.
  void place(const Matrix& points, const Matrix& axes, bool round);
  /// Factorises the kernel. Returns the logarithm of the factor's determinant, or +inf.
  double factorise(double bend);
  /// Takes one row of changes for each output. Afterwards a row's squared length is its misfit:
  /// how unlikely the prior finds it.
  void whiten(Matrix& changes) const;
  /// Keeps the present factorisation, so that solve() uses it after others have been tried.
  void keep();
  /// Takes rows that were whitened by the kept factorisation.
  void solve(const Matrix& whitened);

  /// Multiplies an output by a factor.
  void rescale(Index output, double factor);
  /// Replaces the model of an output by a linear one.
  void set_linear(Index output, const Vector& gradient);

  Vector change(const Vector& z) const;
  /// The gradients at 0, one row for each output.
  auto slopes() const { return terms_.leftCols(d); }
  Matrix jacobian(const Vector& z) const;
  /// Of the outputs' weighted sum.
  Matrix hessian(const Vector& weights, const Vector& z) const;

 private:
  auto points() const { return features_.topRows(d); }

  Index n = 0, d = 0;
  Matrix axes_;
  Array<double> zz_;
  /// The terms that are likelier than the rest, one column for each point: z, the squares along
  /// the caller's axes, |z|^2 and the cubes. All but z are times the root of their prior.
  Matrix features_;
  /// The upper triangles of the features' Gram matrices, for each degree.
  Matrix dots_, quadratic_, cubic_;
  Matrix factor_, kept_factor_;
  double bend_ = 0, kept_bend_ = 0, bowl_prior_ = 0;
  /// One row for each output: the dual coefficients, and those of the features.
  Matrix dual_, terms_;
};

}  // namespace natevo::detail::NATEVO_ISA
