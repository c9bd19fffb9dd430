#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The eigenvalues of a symmetric matrix in increasing order, and its eigenvectors, one per row.
/// It reads the upper triangle.
void symmetric_spectrum(const Matrix& K, Vector& values, Matrix& vectors);

}  // namespace natevo::detail::NATEVO_ISA
