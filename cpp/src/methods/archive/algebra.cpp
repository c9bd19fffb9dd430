#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {

Matrix product(Strided A, Rows<const double> B) {
  Matrix C = Matrix::Zero(A.rows, B.columns);
  if (C.size() > 0 && A.columns > 0) multiply(C, A, B);
  return C;
}

// Hoare's selection. That of the standard library would be shared between instruction sets.
double order_statistic(Array<double> values, Index rank) {
  for (Index first = 0, last = values.size() - 1; first < last;) {
    const double pivot = values[rank];
    Index i = first;
    Index j = last;
    while (i <= j) {
      while (values[i] < pivot) ++i;
      while (pivot < values[j]) --j;
      if (i > j) break;
      const double moved = values[i];
      values[i++] = values[j];
      values[j--] = moved;
    }
    if (j < rank) first = i;
    if (rank < i) last = j;
  }
  return values[rank];
}

}  // namespace natevo::detail::NATEVO_ISA
