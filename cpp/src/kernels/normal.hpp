#pragma once

#include "kernels/eigen.hpp"
#include "natevo/kernels.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Where a row starts in the stream. Long rows are padded, so that their blocks line up with the
/// groups in which numbers are made.
constexpr Index row_position(Index row, Index columns) {
  return row * (columns < 256 ? columns : ceil_divide(columns, 64) * 64);
}

/// Numbers position..position + count of the stream.
template <class Scalar>
void normal_range(const Stream& stream, Index position, Index count, Scalar* out);

/// Rows first..first + count of the stream, stored without gaps.
template <class Scalar>
void normal_rows(const Stream& stream, Index first, Index count, Index columns, Scalar* out);

}  // namespace natevo::detail::NATEVO_ISA
