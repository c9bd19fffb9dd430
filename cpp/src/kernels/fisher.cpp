#include "kernels/fisher.hpp"

#include <algorithm>

#include "kernels/cholesky.hpp"
#include "kernels/product.hpp"
#include "platform/memory.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr Index largest_panel = 256;

/// The upper triangle of G = factor U U'. Eigen sees it as the lower one, in column-major order.
template <class Dense>
void gram(double* G, const Dense& U, double factor) {
  const Index size = U.rows();
  Eigen::Map<Eigen::MatrixXd> columns(G, size, size);
  columns.setZero();
  // With few terms at a time Eigen's work space is on the stack. Fresh memory from the system can
  // take half as long as the arithmetic.
  constexpr Index on_stack = EIGEN_STACK_ALLOCATION_LIMIT / sizeof(double);
  const Index most_terms = size <= largest_panel ? on_stack / size : U.cols();
  const Index depth = ceil_divide(U.cols(), ceil_divide(U.cols(), most_terms));
  for (Index k = 0; k < U.cols(); k += depth) {
    columns.selfadjointView<Eigen::Lower>().rankUpdate(
        U.middleCols(k, std::min(depth, U.cols() - k)), factor);
  }
}

/// The upper triangle of S'S / n. A large one goes faster in tiles.
void upper_fisher(const ConstMatrixMap& S, double* F) {
  const double factor = 1 / real(S.rows());
  if (S.cols() <= largest_panel) return gram(F, S.transpose(), factor);
  multiply_upper(MatrixMap(F, S.cols(), S.cols()), S.transpose(), S, factor);
}

}  // namespace

void search_gradient(const double* scores, Index n, Index p, const double* fitness, double* out) {
  const ConstMatrixMap S(scores, n, p);
  const ConstVectorMap f(fitness, n);
  // Eigen walks 16 rows side by side, and memory keeps up better with fewer.
  const Index rows = n * p > Index{1} << 21U && p >= 256 ? 4 : n;
  Vector g = Vector::Zero(p);
  for (Index k = 0; k < n; k += rows) {
    const Index count = std::min(rows, n - k);
    g.noalias() += S.middleRows(k, count).transpose() * f.segment(k, count);
  }
  VectorMap(out, p) = g / real(n);
}

void fisher_matrix(const double* scores, Index n, Index p, double* out) {
  upper_fisher({scores, n, p}, out);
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
    prefer_huge_pages(F.data(), F.size() * sizeof(double));
    upper_fisher(S, F.data());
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
