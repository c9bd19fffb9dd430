#include "methods/archive/surrogate.hpp"

#include <cmath>

#include "kernels/cholesky.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

// The variance of each feature's coefficient, beside that of any other term of degree 2 or 3.
/// So large that an output which is linear comes out so.
constexpr double slope_prior = 3e4;
constexpr double square_prior = 40;
constexpr double cube_prior = 120;
constexpr double bowl_prior = 5, round_bowl_prior = 1e6;
/// The same for the terms beyond degree 4.
constexpr double remainder_prior = 0.01;

}  // namespace

void Surrogate::place(const Matrix& points, const Matrix& axes, bool round) {
  bowl_prior_ = round ? round_bowl_prior : bowl_prior;
  d = points.rows();
  n = points.cols();
  axes_ = axes;
  features_.resize(3 * d + 1, n);
  auto squares = features_.middleRows(d, d);
  auto cubes = features_.bottomRows(d);
  features_.topRows(d) = points;
  multiply(cubes, axes_.transpose(), points);
  squares = cubes.array().square() * (std::sqrt(square_prior) / 2);
  zz_ = squared_lengths(points);
  features_.row(2 * d) = zz_ * (std::sqrt(bowl_prior_) / 2);
  cubes = cubes.array().cube() * (std::sqrt(cube_prior) / 6);

  const auto gram = [&](Matrix& sums, const auto& rows) {
    sums.resize(n, n);
    multiply_upper(sums, rows.transpose(), rows);
  };
  gram(dots_, points);
  gram(quadratic_, features_.middleRows(d, d + 1));
  gram(cubic_, cubes);
}

double Surrogate::factorise(double bend) {
  bend_ = bend;
  factor_.resize(n, n);
  const double third = bend / 6;
  const double fourth = square(bend) / 24;
  for (Index i = 0; i < n; ++i) {
    const auto upper = [&](const Matrix& part) { return part.row(i).tail(n - i).array(); };
    const auto s = upper(dots_);
    factor_.row(i).tail(n - i) = upper(quadratic_) + bend * upper(cubic_) +
                                 s * (slope_prior + s * (0.5 + s * (third + fourth * s)));
    const double remainder = bend * square(zz_[i]) * (1 + bend * zz_[i]);
    factor_(i, i) += 1e-14 * factor_(i, i) + remainder_prior * square(remainder);
  }
  if (!eliminate({factor_.data(), n, n}, 0, n, n)) return HUGE_VAL;
  return factor_.diagonal().eval().array().log().sum();
}

void Surrogate::whiten(Matrix& changes) const {
  divide_by_factor({changes.data(), changes.rows(), n}, {factor_.data(), n, n});
}

void Surrogate::keep() {
  kept_factor_.swap(factor_);
  kept_bend_ = bend_;
}

void Surrogate::solve(const Matrix& whitened) {
  dual_ = whitened;
  divide_by_transposed_factor({dual_.data(), dual_.rows(), n}, {kept_factor_.data(), n, n});
  terms_.resize(dual_.rows(), features_.rows());
  multiply_transposed(terms_, dual_, features_);
  terms_.leftCols(d) *= slope_prior;
  terms_.middleCols(d, d) *= std::sqrt(square_prior);
  terms_.col(2 * d) *= std::sqrt(bowl_prior_);
  terms_.rightCols(d) *= kept_bend_ * std::sqrt(cube_prior);
}

void Surrogate::rescale(Index output, double factor) {
  dual_.row(output) *= factor;
  terms_.row(output) *= factor;
}

void Surrogate::set_linear(Index output, const Vector& gradient) {
  rescale(output, 0);
  terms_.row(output).head(d) = gradient;
}

Vector Surrogate::change(const Vector& z) const {
  const double a = kept_bend_;
  Vector s = points().transpose() * z;
  s = s.array().square() * (0.5 + a * s.array() * (1.0 / 6 + a / 24 * s.array()));
  const Array<double> u = axes_.transpose() * z;
  Vector features(3 * d + 1);
  features << z, u.square() / 2, z.squaredNorm() / 2, u.cube() / 6;
  Vector sum = terms_ * features;
  sum.noalias() += dual_ * s;
  return sum;
}

Matrix Surrogate::jacobian(const Vector& z) const {
  Matrix J = slopes();
  if (z.isZero(0)) return J;
  const double a = kept_bend_;
  Vector s = points().transpose() * z;
  s = s.array() * (1 + a * s.array() * (0.5 + a / 6 * s.array()));
  multiply_transposed(J, dual_, Matrix(points() * s.asDiagonal()), 1, 1);
  const Vector u = axes_.transpose() * z;
  Matrix gradients(2 * d + 1, d);
  gradients.topRows(d) = u.asDiagonal() * axes_.transpose();
  gradients.bottomRows(d) = (u / 2).asDiagonal() * gradients.topRows(d);
  gradients.row(d) = z;
  multiply(J, terms_.rightCols(2 * d + 1), gradients, 1, 1);
  return J;
}

Matrix Surrogate::hessian(const Vector& weights, const Vector& z) const {
  const double a = kept_bend_;
  const Array<double> s = points().transpose() * z;
  Vector each = dual_.transpose() * weights;
  each.array() *= 1 + a * s * (1 + a / 2 * s);
  Matrix H(d, d);
  multiply_transposed(H, Matrix(points() * each.asDiagonal()), points());
  const Vector terms = terms_.transpose() * weights;
  Vector along = axes_.transpose() * z;
  along = terms.segment(d, d) + along.cwiseProduct(terms.tail(d));
  multiply(H, axes_, Matrix(along.asDiagonal() * axes_.transpose()), 1, 1);
  H.diagonal().array() += terms[2 * d];
  return H;
}

}  // namespace natevo::detail::NATEVO_ISA
