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

constexpr Index panel = 6;

/// Finishes `count` columns of a whole panel, in registers. `corner` is its finished triangle.
template <int count>
void finish_columns(double* columns, const double* corner, Index stride, const double* scales) {
  using Piece = Eigen::Array<double, count, 1>;
  Piece x[panel];
  for (Index i = 0; i < panel; ++i) {
    x[i] = Eigen::Map<Piece>(columns + i * stride);
    for (Index k = 0; k < i; ++k) x[i] -= corner[k * stride + i] * x[k];
    x[i] *= scales[i];
  }
  for (Index i = 0; i < panel; ++i) Eigen::Map<Piece>(columns + i * stride) = x[i];
}

/// Finishes rows from which all those above them have been taken out.
bool finish_panel(MatrixMap& M, Index top, Index bottom, Index width) {
  const Index edge = bottom - top == panel ? bottom : width;
  double scales[panel];
  for (Index i = top; i < bottom; ++i) {
    double* const row = &M(i, 0);
    for (Index k = top; k < i; ++k) {
      const double* const above = &M(k, 0);
      const double factor = above[i];
      for (Index j = i; j < edge; ++j) row[j] -= factor * above[j];
    }
    if (!(row[i] > 0)) return false;
    const double scale = scales[i - top] = 1 / std::sqrt(row[i]);
    for (Index j = i; j < edge; ++j) row[j] *= scale;
  }
  Index j = edge;
  for (; j + lanes <= width; j += lanes)
    finish_columns<lanes>(&M(top, j), &M(top, top), M.cols(), scales);
  for (; j < width; ++j) finish_columns<1>(&M(top, j), &M(top, top), M.cols(), scales);
  return true;
}

/// Up to so many rows are quicker one by one than through Eigen's packed panels.
constexpr Index few_rows = 4;

bool factorize(MatrixMap F) {
  if (suits_elimination(F.rows())) return eliminate(F, 0, F.rows(), F.cols());
  Columns lower(F.data(), F.rows(), F.rows());
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(lower).info() == Eigen::Success;
}

}  // namespace

bool eliminate(MatrixMap M, Index first, Index last, Index width) {
  // A strip reads all the rows above it once, and stays in the cache while its panels are done.
  constexpr Index strip = 24;
  for (Index start = first; start < last; start += strip) {
    const Index end = std::min(start + strip, last);
    subtract_rows(M, 0, start, end, width);
    for (Index top = start; top < end; top += panel) {
      const Index bottom = std::min(top + panel, end);
      subtract_rows(M, start, top, bottom, width);
      if (!finish_panel(M, top, bottom, width)) return false;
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
  const auto triangle = lower.triangularView<Eigen::Lower>();
  if (X.rows() > few_rows) return triangle.solveInPlace(Columns(X.data(), X.cols(), X.rows()));
  for (Index i = 0; i < X.rows(); ++i) triangle.solveInPlace(VectorMap(&X(i, 0), X.cols()));
}

void divide_by_transposed_factor(MatrixMap X, const ConstMatrixMap& R) {
  if (X.rows() > few_rows)
    return R.triangularView<Eigen::Upper>().solveInPlace(Columns(X.data(), X.cols(), X.rows()));
  for (Index i = 0; i < X.rows(); ++i) back_substitute(R, {&X(i, 0), X.cols()});
}

}  // namespace natevo::detail::NATEVO_ISA
