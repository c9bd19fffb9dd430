#include "kernels/product.hpp"

#include <algorithm>

#include "kernels/thin_product.hpp"
#include "shared/parallel.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Dense>
using View = Eigen::Map<Dense, Eigen::Unaligned, Eigen::OuterStride<>>;

View<Matrix> view(Rows<double> m) {
  return {m.data, m.rows, m.columns, Eigen::OuterStride<>(m.stride)};
}

View<const Matrix> view(Rows<const double> m) {
  return {m.data, m.rows, m.columns, Eigen::OuterStride<>(m.stride)};
}

/// With beta = 0, C may hold anything, even NaN.
void scale(View<Matrix> C, double beta) {
  if (beta == 0) {
    C.setZero();
  } else if (beta != 1) {
    C *= beta;
  }
}

/// The side of equal tiles that cover `length`, in whole cache lines.
Index tile_side(Index length) {
  constexpr Index longest = 384;
  return ceil_divide(ceil_divide(length, ceil_divide(length, longest)), 8) * 8;
}

/// One Eigen product for each tile of C. The tiles depend on the shape alone, not on the threads.
template <class Left>
void multiply_tiles(const Product& p, const Left& A, int threads) {
  const Index rows = p.C.rows;
  const Index columns = p.C.columns;
  const Index height = tile_side(rows);
  const Index width = p.upper_only ? height : tile_side(columns);
  const Index across = ceil_divide(columns, width);
  const double nanoseconds = real(rows) * real(columns) * real(A.cols()) / 32;
  parallel_for(ceil_divide(rows, height) * across, threads_for(nanoseconds, threads),
               [&](Index task) {
                 const Index top = task / across * height;
                 const Index left = task % across * width;
                 if (p.upper_only && left < top) return;
                 View<Matrix> tile = view(Rows<double>(view(p.C).block(
                     top, left, std::min(height, rows - top), std::min(width, columns - left))));
                 scale(tile, p.beta);
                 const View<const Matrix> B = view(p.B);
                 const auto product =
                     p.alpha * A.middleRows(top, tile.rows()) * B.middleCols(left, tile.cols());
                 if (p.upper_only && left == top) {
                   tile.triangularView<Eigen::Upper>() += product;
                 } else {
                   tile.noalias() += product;
                 }
               });
}

void multiply_any(const Product& p, int threads) {
  const Strided& A = p.A;
  if (A.columns == 0 || p.C.columns == 0) {
    scale(view(p.C), p.beta);
  } else if (suits_packing(p)) {
    multiply_packed(p, threads);
  } else if (is_thin(p)) {
    multiply_thin(p, threads);
  } else if (A.column_stride == 1) {
    const Eigen::OuterStride<> stride(A.row_stride);
    multiply_tiles(p, View<const Matrix>(A.data, A.rows, A.columns, stride), threads);
  } else {
    const Eigen::OuterStride<> stride(A.column_stride);
    multiply_tiles(p, View<const Eigen::MatrixXd>(A.data, A.rows, A.columns, stride), threads);
  }
}

}  // namespace

void multiply(Rows<double> C, Strided A, Rows<const double> B, double alpha, double beta,
              int threads) {
  multiply_any({C, A, B, alpha, beta, false}, threads);
}

void multiply_upper(Rows<double> C, Strided A, Rows<const double> B, double alpha, double beta,
                    int threads) {
  multiply_any({C, A, B, alpha, beta, true}, threads);
}

void multiply_transposed(Rows<double> C, Rows<const double> A, Rows<const double> B, double alpha,
                         double beta) {
  if (suits_dots(A.rows, A.columns)) return multiply_by_dots(C, A, B, alpha, beta);
  scale(view(C), beta);
  view(C).noalias() += alpha * view(A) * view(B).transpose();
}

}  // namespace natevo::detail::NATEVO_ISA
