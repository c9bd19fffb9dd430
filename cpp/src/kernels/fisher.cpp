#include "kernels/fisher.hpp"

#include <algorithm>

#include "kernels/cholesky.hpp"
#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// The upper triangle of F = factor S'S.
void column_gram(MatrixMap F, const ConstMatrixMap& S, double factor) {
  // Samples are copied a few at a time into rows that start on cache lines and, being an odd number
  // of lines long, do not compete for the same sets of the cache.
  constexpr Index depth = 128;
  Matrix padded(std::min(depth, S.rows()), (ceil_divide(S.cols(), 8) | 1) * 8);
  for (Index first = 0; first == 0 || first < S.rows(); first += depth) {
    auto part = padded.topLeftCorner(std::min(depth, S.rows() - first), S.cols());
    part = S.middleRows(first, part.rows());
    multiply_upper(F, part.transpose(), part, factor, first == 0 ? 0 : 1);
  }
}

/// The upper triangle of K = factor S S'.
void row_gram(MatrixMap K, const ConstMatrixMap& S, double factor) {
  const Matrix St = S.transpose();
  multiply_upper(K, S, St, factor);
}

}  // namespace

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
