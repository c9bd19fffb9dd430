#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Cholesky's method on rows `first` to `last` of M = [K B], whose earlier rows are done. With all
/// rows done, M is [R R'^-1 B] for K = R'R. It uses the first `width` columns of M, spoils entries
/// below the diagonal, and returns false if K is not positive definite. Unlike Eigen's LLT it can
/// stop halfway and carry B along.
bool eliminate(MatrixMap M, Index first, Index last, Index width);

/// Does to the columns from `left` to `right` what eliminate() would have done to them in rows
/// `first` to `last`, which it has finished. They count as 0 above those rows.
void substitute(MatrixMap M, Index first, Index last, Index left, Index right);

/// The sizes at which bench/native/kernels.cpp finds it 1.25 times as fast as Eigen's LLT.
constexpr bool suits_elimination(Index rows) { return rows >= 48 && rows <= 256; }

/// x = R^-1 x, for the R at the top left of M.
void back_substitute(const ConstMatrixMap& M, VectorMap x);

/// Replaces the upper triangle of F by R, where F = R'R, and spoils the rest. Returns false if F is
/// singular to working precision; the test does not depend on the scale of any row and column.
bool cholesky(MatrixMap F);

/// Solves F x = b by Cholesky, overwriting F's upper triangle with R and b with x.
bool solve(double* F, Index p, double* b);

/// X = X R^-1, for an upper triangular R.
void divide_by_factor(MatrixMap X, const ConstMatrixMap& R);

/// X = X R'^-1, for an upper triangular R.
void divide_by_transposed_factor(MatrixMap X, const ConstMatrixMap& R);

}  // namespace natevo::detail::NATEVO_ISA
