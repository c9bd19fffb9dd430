#include "kernels/spectrum.hpp"

#include <Eigen/Eigenvalues>

namespace natevo::detail::NATEVO_ISA {

void symmetric_spectrum(const Matrix& K, Vector& values, Matrix& vectors) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(K.transpose());
  values = solver.eigenvalues();
  vectors = solver.eigenvectors().transpose();
}

}  // namespace natevo::detail::NATEVO_ISA
