// Every file that is compiled once per instruction set starts here. The build sets NATEVO_ISA to
// the name of that set and renames the Eigen namespace to match, so no two builds share a symbol.
// Keep containers, strings and sorting out of these files: std:: symbols cannot be renamed.
#pragma once

#include <Eigen/Core>

#include "shared/index.hpp"

namespace natevo::detail::NATEVO_ISA {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixMap = Eigen::Map<Matrix>;
using ConstMatrixMap = Eigen::Map<const Matrix>;
using Vector = Eigen::VectorXd;
using VectorMap = Eigen::Map<Vector>;
using ConstVectorMap = Eigen::Map<const Vector>;

template <class Scalar>
using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;

constexpr double real(Index count) { return static_cast<double>(count); }
constexpr double square(double value) { return value * value; }
constexpr Index ceil_divide(Index count, Index size) { return (count + size - 1) / size; }

/// Starting a thread costs as much as tens of microseconds of arithmetic.
constexpr int threads_for(double nanoseconds, int threads) {
  const double worthwhile = 1 + nanoseconds / 1e5;
  return worthwhile < threads ? static_cast<int>(worthwhile) : threads;
}

}  // namespace natevo::detail::NATEVO_ISA
