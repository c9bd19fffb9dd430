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

/// A strip reads all the rows above it once, and stays in the cache while its panels are done.
constexpr Index strip = 24;
constexpr Index panel = 6;

/// Takes the finished rows from `from` to `top` out of the rows from `top` to `bottom`.
void subtract_rows(MatrixMap& M, Index from, Index top, Index bottom, Index left, Index right) {
  if (from == top) return;
  multiply_thin({M.block(top, left, bottom - top, right - left),
                 M.block(from, top, top - from, bottom - top).transpose(),
                 M.block(from, left, top - from, right - left), -1, 1});
}

/// Finishes `count` columns of a panel, in registers. `corner` is its finished triangle.
template <int count>
void finish_columns(double* columns, const double* corner, Index stride, Index rows,
                    const double* scales) {
  using Piece = Eigen::Array<double, count, 1>;
  Piece x[panel];
  for (Index i = 0; i < panel && i < rows; ++i) {
    x[i] = Eigen::Map<Piece>(columns + i * stride);
    for (Index k = 0; k < i; ++k) x[i] -= corner[k * stride + i] * x[k];
    Eigen::Map<Piece>(columns + i * stride) = x[i] *= scales[i];
  }
}

/// Finishes some columns of rows from which all those above them have been taken out.
void finish_panel(MatrixMap& M, Index top, Index bottom, Index left, Index right) {
  double scales[panel] = {};
  for (Index i = top; i < bottom; ++i) scales[i - top] = 1 / M(i, i);
  const double* const corner = &M(top, top);
  for (; left + lanes <= right; left += lanes)
    finish_columns<lanes>(&M(top, left), corner, M.cols(), bottom - top, scales);
  for (; left < right; ++left)
    finish_columns<1>(&M(top, left), corner, M.cols(), bottom - top, scales);
}

/// The triangle at the left of a panel.
bool factorize_corner(MatrixMap& M, Index top, Index bottom) {
  double* const corner = &M(top, top);
  const Index stride = M.cols();
  const Index rows = bottom - top;
  double x[panel][panel] = {};
  for (Index i = 0; i < panel && i < rows; ++i) {
    for (Index j = i; j < panel && j < rows; ++j) {
      x[i][j] = corner[i * stride + j];
      for (Index k = 0; k < i; ++k) x[i][j] -= x[k][i] * x[k][j];
    }
    if (!(x[i][i] > 0)) return false;
    const double scale = 1 / std::sqrt(x[i][i]);
    for (Index j = i; j < panel && j < rows; ++j) corner[i * stride + j] = x[i][j] *= scale;
  }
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
  for (Index start = first; start < last; start += strip) {
    const Index end = std::min(start + strip, last);
    subtract_rows(M, 0, start, end, start, width);
    for (Index top = start; top < end; top += panel) {
      const Index bottom = std::min(top + panel, end);
      subtract_rows(M, start, top, bottom, top, width);
      if (!factorize_corner(M, top, bottom)) return false;
      finish_panel(M, top, bottom, bottom, width);
    }
  }
  return true;
}

void substitute(MatrixMap M, Index first, Index last, Index left, Index right) {
  for (Index top = first; top < last; top += panel) {
    const Index bottom = std::min(top + panel, last);
    subtract_rows(M, first, top, bottom, left, right);
    finish_panel(M, top, bottom, left, right);
  }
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
