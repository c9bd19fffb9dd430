#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// By LU. It is a kernel so that Eigen's large products and solves are compiled only once.
void invert(const Matrix& M, Matrix& inverse);

}  // namespace natevo::detail::NATEVO_ISA
