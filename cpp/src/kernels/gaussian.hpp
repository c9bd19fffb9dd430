// The Gaussian in Cholesky coordinates: x = m + L z. `factor` is R = L', upper triangular.
#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

bool gaussian_factor(double* matrix, Index d);
void gaussian_points(const double* mean, const double* factor, Index d, Index n, double* rows);
void gaussian_scores(const double* mean, const double* factor, Index d, const double* points,
                     Index n, double* out);
void gaussian_log_pdf(const double* mean, const double* factor, Index d, const double* points,
                      Index n, double* out);

}  // namespace natevo::detail::NATEVO_ISA
