#pragma once

#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A B, which may be empty.
Matrix product(Strided A, Rows<const double> B);

/// Of each column.
Array<double> squared_lengths(const Matrix& columns);

/// The entry that has `rank` others before it in sorted order. No entry may be NaN.
double order_statistic(Array<double> values, Index rank);

}  // namespace natevo::detail::NATEVO_ISA
