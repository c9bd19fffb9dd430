#include "kernels/cholesky.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "kernels/thin_product.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

// A row-major upper R is a column-major lower R' in the same memory, and a row-major X is a
// column-major X'. Eigen's triangular solves are put in those terms.
using Columns = Eigen::Map<Eigen::MatrixXd>;
using ConstColumns = Eigen::Map<const Eigen::MatrixXd>;

/// Takes the finished rows from `from` to `top` out of the rows from `top` to `bottom`.
void subtract_rows(MatrixMap& M, Index from, Index top, Index bottom, Index width) {
  if (from == top) return;
  const auto done = M.block(from, top, top - from, width - top);
  multiply_thin({M.block(top, top, bottom - top, width - top),
                 done.leftCols(bottom - top).transpose(), done, -1, 1});
}

bool factorize(MatrixMap F) {
  if (suits_elimination(F.rows())) return eliminate(F, 0, F.rows(), F.cols());
  Columns lower(F.data(), F.rows(), F.rows());
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(lower).info() == Eigen::Success;
}

}  // namespace

bool eliminate(MatrixMap M, Index first, Index last, Index width) {
  // A strip reads all the rows above it once, and stays in the cache while its panels are done.
  constexpr Index strip = 24;
  constexpr Index panel = 6;
  for (Index start = first; start < last; start += strip) {
    const Index end = std::min(start + strip, last);
    subtract_rows(M, 0, start, end, width);
    for (Index top = start; top < end; top += panel) {
      const Index bottom = std::min(top + panel, end);
      subtract_rows(M, start, top, bottom, width);
      for (Index i = top; i < bottom; ++i) {
        auto row = M.row(i).segment(i, width - i);
        for (Index k = top; k < i; ++k) row -= M(k, i) * M.row(k).segment(i, width - i);
        if (!(row[0] > 0)) return false;
        row *= 1 / std::sqrt(row[0]);
      }
    }
  }
  return true;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): Eigen writes through a constant reference.
void back_substitute(const ConstMatrixMap& M, VectorMap x) {
  M.topLeftCorner(x.size(), x.size()).triangularView<Eigen::Upper>().solveInPlace(x);
}

bool cholesky(MatrixMap F) {
  const Vector diagonal = F.diagonal();
  // A pivot this small beside its own diagonal entry is rounding error. NaN fails the test too.
  constexpr double least_pivot = 2e-13;
  return factorize(F) && (F.diagonal().array().square() > least_pivot * diagonal.array()).all();
}

bool solve(double* F, Index p, double* b) {
  if (!cholesky({F, p, p})) return false;
  Vector x = VectorMap(b, p);
  ConstColumns(F, p, p).triangularView<Eigen::Lower>().solveInPlace(x);
  back_substitute({F, p, p}, {x.data(), p});
  VectorMap(b, p) = x;
  return true;
}

void divide_by_factor(MatrixMap X, const ConstMatrixMap& R) {
  const ConstColumns lower(R.data(), R.rows(), R.rows());
  lower.triangularView<Eigen::Lower>().solveInPlace(Columns(X.data(), X.cols(), X.rows()));
}

void divide_by_transposed_factor(MatrixMap X, const ConstMatrixMap& R) {
  R.triangularView<Eigen::Upper>().solveInPlace(Columns(X.data(), X.cols(), X.rows()));
}

}  // namespace natevo::detail::NATEVO_ISA
