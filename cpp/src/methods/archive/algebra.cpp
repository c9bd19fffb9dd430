#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {

Matrix product(Strided A, Rows<const double> B) {
  Matrix C(A.rows, B.columns);
  if (C.size() > 0) multiply(C, A, B);
  return C;
}

Array<double> squared_lengths(const Matrix& columns) {
  Array<double> sums = Array<double>::Zero(columns.cols());
  for (const auto row : columns.rowwise()) sums += row.transpose().array().square();
  return sums;
}

// Quickselect, without a branch that depends on an entry. The standard library's selection would be
// shared between instruction sets.
double order_statistic(Array<double> values, Index rank) {
  double* const v = values.data();
  for (Index size = values.size();;) {
    const double pivot = v[rank];
    Index below = 0;
    Index above = 0;
    for (Index i = 0; i < size; ++i) {
      below += v[i] < pivot ? 1 : 0;
      above += v[i] > pivot ? 1 : 0;
    }
    if (rank >= below && rank < size - above) return pivot;
    const double side = rank < below ? -1 : 1;
    if (side > 0) rank -= size - above;
    Index kept = 0;
    for (Index i = 0; i < size; ++i) {
      const double value = v[i];
      v[kept] = value;
      kept += side * value > side * pivot ? 1 : 0;
    }
    size = kept;
  }
}

}  // namespace natevo::detail::NATEVO_ISA
