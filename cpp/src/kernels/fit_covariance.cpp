#include "kernels/fit_covariance.hpp"

#include <cmath>

#include "kernels/product.hpp"
#include "kernels/spectrum.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// With slopes of length 1, an eigenvalue below this could come from the error of the differences.
constexpr double least_eigenvalue = 1e-12;
/// A variable with a larger share of the directions that no residual feels is not determined.
constexpr double most_unfelt_share = 1e-6;

/// Of B B', with the eigenvectors as rows. Returns how many eigenvalues, the first, count as 0.
Index gram_spectrum(const Matrix& B, Vector& values, Matrix& vectors) {
  Matrix gram = Matrix::Zero(B.rows(), B.rows());
  if (B.cols() > 0) multiply_transposed(gram, B, B);
  symmetric_spectrum(gram, values, vectors);
  return (values.array() < least_eigenvalue).count();
}

Matrix product_of(Strided A, const Matrix& B) {
  Matrix C(A.rows, B.cols());
  multiply(C, A, B);
  return C;
}

}  // namespace

Index fit_covariance(const double* Jt, const double* At, Index p, Index residuals,
                     Index constraints, double* out) {
  // Each variable is measured by its effect, so that its units do not matter.
  Matrix slopes = ConstMatrixMap(Jt, p, residuals);
  Matrix normals = ConstMatrixMap(At, p, constraints);
  Vector unit(p);
  for (Index j = 0; j < p; ++j) {
    const double effect = slopes.row(j).stableNorm();
    unit[j] = effect > 0 ? 1 / effect : 1;
    slopes.row(j) *= unit[j];
    normals.row(j) *= unit[j];
  }
  for (Index k = 0; k < constraints; ++k) normals.col(k).normalize();

  MatrixMap covariance(out, p, p);
  covariance.setZero();
  Vector values;
  Matrix vectors;
  const Index free = gram_spectrum(normals, values, vectors);
  if (free == 0) return 0;
  const Matrix Z = vectors.topRows(free);
  const Index unfelt = gram_spectrum(product_of(Z, slopes), values, vectors);
  Matrix axes = product_of(vectors, Z);
  const Vector unfelt_share = axes.topRows(unfelt).colwise().squaredNorm();
  for (Index k = 0; k < free; ++k)
    axes.row(k).array() *= unit.transpose().array() * (k < unfelt ? 0 : 1 / std::sqrt(values[k]));
  covariance = product_of(axes.transpose(), axes);
  for (Index j = 0; j < p; ++j) {
    if (!(unfelt_share[j] > most_unfelt_share)) continue;
    covariance.row(j).setConstant(HUGE_VAL);
    covariance.col(j).setConstant(HUGE_VAL);
  }
  return free - unfelt;
}

}  // namespace natevo::detail::NATEVO_ISA
