#include "kernels/fisher.hpp"

#include <algorithm>

#include "kernels/cholesky.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Factor>
void upper_gram(MatrixMap& out, const Factor& factor, double weight) {
  // Eigen's kernels are at their best on a column-major lower triangle, which is the same memory.
  Eigen::Map<Eigen::MatrixXd> lower(out.data(), out.rows(), out.cols());
  lower.setZero();
  lower.selfadjointView<Eigen::Lower>().rankUpdate(factor, weight);
}

}  // namespace

void column_gram(MatrixMap F, const ConstMatrixMap& S, double factor) {
  upper_gram(F, S.transpose(), factor);
}

void row_gram(MatrixMap K, const ConstMatrixMap& S, double factor) { upper_gram(K, S, factor); }

void search_gradient(const double* scores, Index n, Index p, const double* fitness, double* out) {
  Vector g(p);
  g.noalias() = ConstMatrixMap(scores, n, p).transpose() * ConstVectorMap(fitness, n);
  VectorMap(out, p) = g / real(n);
}

void fisher_matrix(const double* scores, Index n, Index p, double* out) {
  column_gram({out, p, p}, {scores, n, p}, 1 / real(n));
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
    column_gram({F.data(), p, p}, S, 1 / real(n));
    F.diagonal().array() += damping;
    search_gradient(scores, n, p, fitness, out);
    return solve(F.data(), p, out);
  }
  // (S'S/n + cI)^-1 S' = S' (SS'/n + cI)^-1, and with fewer samples than parameters F is singular.
  if (damping == 0) return false;
  Matrix K(n, n);
  row_gram({K.data(), n, n}, S, 1 / real(n));
  K.diagonal().array() += damping;
  Vector c = ConstVectorMap(fitness, n);
  if (!solve(K.data(), n, c.data())) return false;
  search_gradient(scores, n, p, c.data(), out);
  return true;
}

}  // namespace natevo::detail::NATEVO_ISA
