#include "kernels/fisher.hpp"

#include <algorithm>

#include "kernels/cholesky.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// The upper triangle of G = factor U U'. Eigen sees it as the lower one, in column-major order.
template <class Dense>
void gram(double* G, const Dense& U, double factor) {
  Eigen::Map<Eigen::MatrixXd> columns(G, U.rows(), U.rows());
  columns.setZero();
  columns.selfadjointView<Eigen::Lower>().rankUpdate(U, factor);
}

}  // namespace

void search_gradient(const double* scores, Index n, Index p, const double* fitness, double* out) {
  Vector g(p);
  g.noalias() = ConstMatrixMap(scores, n, p).transpose() * ConstVectorMap(fitness, n);
  VectorMap(out, p) = g / real(n);
}

void fisher_matrix(const double* scores, Index n, Index p, double* out) {
  gram(out, ConstMatrixMap(scores, n, p).transpose(), 1 / real(n));
  // Mirrored in strips, so that the columns being read stay in the cache.
  constexpr Index strip = 16;
  for (Index left = 0; left < p; left += strip) {
    for (Index i = left; i < p; ++i) {
      for (Index j = left; j < std::min(left + strip, i); ++j) out[i * p + j] = out[j * p + i];
    }
  }
}

bool natural_gradient(const double* scores, Index n, Index p, const double* fitness, double damping,
                      double* out) {
  const ConstMatrixMap S(scores, n, p);
  if (n >= p) {
    Matrix F(p, p);
    gram(F.data(), S.transpose(), 1 / real(n));
    F.diagonal().array() += damping;
    search_gradient(scores, n, p, fitness, out);
    return solve(F.data(), p, out);
  }
  // (S'S/n + cI)^-1 S' = S' (SS'/n + cI)^-1, and with fewer samples than parameters F is singular.
  if (damping == 0) return false;
  Matrix K(n, n);
  gram(K.data(), S, 1 / real(n));
  K.diagonal().array() += damping;
  Vector c = ConstVectorMap(fitness, n);
  if (!solve(K.data(), n, c.data())) return false;
  search_gradient(scores, n, p, c.data(), out);
  return true;
}

}  // namespace natevo::detail::NATEVO_ISA
