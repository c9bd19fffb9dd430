// Matrix products: Eigen's, or for a few shapes those of thin_product.hpp. Methods call these
// functions, so that Eigen's product is compiled once and can use threads.
#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A matrix in memory whose rows or columns are contiguous: a block, a map or a transpose.
struct Strided {
  const double* data;
  Index rows, columns, row_stride, column_stride;

  template <class Dense>
  Strided(const Dense& m)
      : data(m.data()),
        rows(m.rows()),
        columns(m.cols()),
        row_stride(m.rowStride()),
        column_stride(m.colStride()) {}
};

/// A matrix in memory whose rows are contiguous.
template <class Scalar>
struct Rows {
  Scalar* data;
  Index rows, columns, stride;

  template <class Dense>
    requires(std::remove_cvref_t<Dense>::IsRowMajor != 0)
  Rows(Dense&& m) : data(m.data()), rows(m.rows()), columns(m.cols()), stride(m.rowStride()) {}
};

/// C = alpha A B + beta C, where C overlaps neither operand. The thread count changes no bit.
void multiply(Rows<double> C, Strided A, Rows<const double> B, double alpha = 1, double beta = 0,
              int threads = 1);

/// The same for the upper triangle of a square C alone. It may overwrite entries below the
/// diagonal.
void multiply_upper(Rows<double> C, Strided A, Rows<const double> B, double alpha = 1,
                    double beta = 0, int threads = 1);

/// C = alpha A B' + beta C.
void multiply_transposed(Rows<double> C, Rows<const double> A, Rows<const double> B,
                         double alpha = 1, double beta = 0);

}  // namespace natevo::detail::NATEVO_ISA
