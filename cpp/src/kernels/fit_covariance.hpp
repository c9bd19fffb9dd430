#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Writes the inverse of J'J within the directions v that have A v = 0, and returns how many of
/// those directions the residuals feel. `Jt` and `At` have a row for each of the p variables. A
/// variable that can move without any residual changing gets an infinite row and column.
Index fit_covariance(const double* Jt, const double* At, Index p, Index residuals,
                     Index constraints, double* out);

}  // namespace natevo::detail::NATEVO_ISA
