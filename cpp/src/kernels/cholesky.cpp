// A row-major upper R is a column-major lower L = R' in the same memory, and a row-major X is a
// column-major X'. Everything here is put to Eigen in those terms.
#include "kernels/cholesky.hpp"

#include <Eigen/Cholesky>

namespace natevo::detail::NATEVO_ISA {
namespace {

using Columns = Eigen::Map<Eigen::MatrixXd>;
using ConstColumns = Eigen::Map<const Eigen::MatrixXd>;

}  // namespace

bool cholesky(MatrixMap F) {
  const Index p = F.rows();
  Columns lower(F.data(), p, p);
  const Vector diagonal = lower.diagonal();
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factorisation(lower);
  // A pivot this small beside its own diagonal entry is rounding error. NaN fails the test too.
  constexpr double least_pivot = 2e-13;
  return factorisation.info() == Eigen::Success &&
         (lower.diagonal().array().square() > least_pivot * diagonal.array()).all();
}

bool solve(double* F, Index p, double* b) {
  if (!cholesky({F, p, p})) return false;
  const ConstColumns lower(F, p, p);
  Vector x = VectorMap(b, p);
  lower.triangularView<Eigen::Lower>().solveInPlace(x);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
  VectorMap(b, p) = x;
  return true;
}

void divide_by_factor(MatrixMap X, const ConstMatrixMap& R) {
  const ConstColumns lower(R.data(), R.rows(), R.rows());
  lower.triangularView<Eigen::Lower>().solveInPlace(Columns(X.data(), X.cols(), X.rows()));
}

void divide_by_transposed_factor(MatrixMap X, const ConstMatrixMap& R) {
  R.triangularView<Eigen::Upper>().solveInPlace(Columns(X.data(), X.cols(), X.rows()));
}

}  // namespace natevo::detail::NATEVO_ISA
