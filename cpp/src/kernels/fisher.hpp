// Score accumulation and Fisher assembly. A symmetric matrix is held in its upper triangle.
#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

void search_gradient(const double* scores, Index n, Index p, const double* fitness, double* out);
void fisher_matrix(const double* scores, Index n, Index p, double* out);
bool natural_gradient(const double* scores, Index n, Index p, const double* fitness, double damping,
                      double* out);

}  // namespace natevo::detail::NATEVO_ISA
