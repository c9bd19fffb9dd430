#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Replaces the upper triangle of F by R, where F = R'R. Returns false if F is singular to working
/// precision; the test does not depend on the scale of any row and column.
bool cholesky(MatrixMap F);

/// Solves F x = b by Cholesky, overwriting F's upper triangle with R and b with x.
bool solve(double* F, Index p, double* b);

/// X = X R^-1, for an upper triangular R.
void divide_by_factor(MatrixMap X, const ConstMatrixMap& R);

/// X = X R'^-1, for an upper triangular R.
void divide_by_transposed_factor(MatrixMap X, const ConstMatrixMap& R);

}  // namespace natevo::detail::NATEVO_ISA
