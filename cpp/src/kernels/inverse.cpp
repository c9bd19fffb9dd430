#include "kernels/inverse.hpp"

#include <Eigen/LU>

namespace natevo::detail::NATEVO_ISA {

void invert(const Matrix& M, Matrix& inverse) { inverse = M.inverse(); }

}  // namespace natevo::detail::NATEVO_ISA
