#include "kernels/gaussian.hpp"

#include <cmath>
#include <numbers>

#include "kernels/cholesky.hpp"
#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// Rows z = L^-1 (x - m).
Matrix whitened(const double* mean, const double* factor, Index d, const double* points, Index n) {
  Matrix Z = ConstMatrixMap(points, n, d).rowwise() - ConstVectorMap(mean, d).transpose();
  divide_by_factor({Z.data(), n, d}, {factor, d, d});
  return Z;
}

}  // namespace

bool gaussian_factor(double* matrix, Index d) {
  MatrixMap R(matrix, d, d);
  const bool regular = cholesky(R);
  R.triangularView<Eigen::StrictlyLower>().setZero();
  return regular;
}

void gaussian_points(const double* mean, const double* factor, Index d, Index n, double* rows) {
  MatrixMap X(rows, n, d);
  const Matrix Z = X;
  X.rowwise() = ConstVectorMap(mean, d).transpose();
  multiply(X, Z, ConstMatrixMap(factor, d, d), 1, 1);
}

void gaussian_scores(const double* mean, const double* factor, Index d, const double* points,
                     Index n, double* out) {
  // s_m = L'^-1 z and s_L = tril(s_m z') - diag(1 / L_jj).
  const Matrix Z = whitened(mean, factor, d, points, n);
  Matrix S_m = Z;
  divide_by_transposed_factor({S_m.data(), n, d}, {factor, d, d});
  const Vector inverse_diagonal = ConstMatrixMap(factor, d, d).diagonal().cwiseInverse();
  for (Index k = 0; k < n; ++k) {
    VectorMap(out, d) = S_m.row(k).transpose();
    out += d;
    for (Index i = 0; i < d; ++i) {
      VectorMap(out, i + 1) = S_m(k, i) * Z.row(k).head(i + 1).transpose();
      out[i] -= inverse_diagonal[i];
      out += i + 1;
    }
  }
}

void gaussian_log_pdf(const double* mean, const double* factor, Index d, const double* points,
                      Index n, double* out) {
  const double log_det = ConstMatrixMap(factor, d, d).diagonal().array().abs().log().sum();
  const double constant = -log_det - real(d) / 2 * std::log(2 * std::numbers::pi);
  VectorMap(out, n).array() =
      constant - whitened(mean, factor, d, points, n).rowwise().squaredNorm().array() / 2;
}

}  // namespace natevo::detail::NATEVO_ISA
