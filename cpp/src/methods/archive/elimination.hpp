#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Cholesky's method on rows `first` to `last` of M = [K B], whose earlier rows are done. With all
/// rows done, M is [R R'^-1 B] for K = R'R. It reads the upper triangle of K and the first `width`
/// columns of M, and returns false if K is not positive definite.
bool eliminate(Matrix& M, Index first, Index last, Index width);

/// x = R^-1 x, for the R at the top left of M.
void back_substitute(const Matrix& M, Vector& x);

}  // namespace natevo::detail::NATEVO_ISA
