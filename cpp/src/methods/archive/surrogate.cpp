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
  n = points.rows();
  d = points.cols();
  Z_ = points;
  zz_ = Z_.rowwise().squaredNorm();
  axes_ = axes;
  features_.resize(3 * d + 1, n);
  auto linear = features_.topRows(d);
  auto squares = features_.middleRows(d, d);
  auto cubes = features_.middleRows(2 * d, d);
  linear = Z_.transpose();
  multiply(cubes, axes_.transpose(), linear);
  squares = cubes.array().square() / 2;
  cubes = cubes.array().cube() / 6;
  features_.row(3 * d) = zz_ / 2;

  dots_.resize(n, n);
  quadratic_.resize(n, n);
  cubic_.resize(n, n);
  multiply_upper(dots_, Z_, linear);
  multiply_upper(quadratic_, squares.transpose(), squares, square_prior);
  multiply_upper(cubic_, cubes.transpose(), cubes, cube_prior);
  for (Index i = 0; i < n; ++i) {
    const auto dots = dots_.row(i).tail(n - i).array();
    quadratic_.row(i).tail(n - i).array() +=
        dots * (slope_prior + dots / 2) + bowl_prior_ / 4 * zz_[i] * zz_.tail(n - i).transpose();
    cubic_.row(i).tail(n - i).array() += dots.cube() * (1.0 / 6);
  }
}

double Surrogate::factorise(double bend) {
  bend_ = bend;
  factor_.setZero(n, n);
  for (Index i = 0; i < n; ++i) {
    const auto upper = [&](const Matrix& part) { return part.row(i).tail(n - i).array(); };
    factor_.row(i).tail(n - i) = upper(quadratic_) + bend * upper(cubic_) +
                                 square(bend) / 24 * upper(dots_).square().square();
    const double remainder = bend * square(zz_[i]) * (1 + bend * zz_[i]);
    factor_(i, i) += 1e-14 * factor_(i, i) + remainder_prior * square(remainder);
  }
  if (!eliminate({factor_.data(), n, n}, 0, n, n)) return HUGE_VAL;
  return factor_.diagonal().array().log().sum();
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
  Matrix expected = features_.transpose();
  expected.leftCols(d) *= slope_prior;
  expected.middleCols(d, d) *= square_prior;
  expected.middleCols(2 * d, d) *= kept_bend_ * cube_prior;
  expected.col(3 * d) *= bowl_prior_;
  terms_ = product(dual_, expected);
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
  Vector s = Z_ * z;
  s = s.array().square() * (0.5 + a * s.array() * (1.0 / 6 + a / 24 * s.array()));
  const Array<double> u = axes_.transpose() * z;
  Vector features(3 * d + 1);
  features << z, u.square() / 2, u.cube() / 6, z.squaredNorm() / 2;
  Vector sum = terms_ * features;
  sum.noalias() += dual_ * s;
  return sum;
}

Matrix Surrogate::jacobian(const Vector& z) const {
  Matrix J = slopes();
  if (z.isZero(0)) return J;
  const double a = kept_bend_;
  Vector s = Z_ * z;
  s = s.array() * (1 + a * s.array() * (0.5 + a / 6 * s.array()));
  multiply(J, dual_, Matrix(s.asDiagonal() * Z_), 1, 1);
  const Vector u = axes_.transpose() * z;
  Matrix gradients(2 * d + 1, d);
  gradients.topRows(d) = u.asDiagonal() * axes_.transpose();
  gradients.middleRows(d, d) = (u / 2).asDiagonal() * gradients.topRows(d);
  gradients.row(2 * d) = z;
  multiply(J, terms_.rightCols(2 * d + 1), gradients, 1, 1);
  return J;
}

Matrix Surrogate::hessian(const Vector& weights, const Vector& z) const {
  const double a = kept_bend_;
  const Array<double> s = Z_ * z;
  Vector each = dual_.transpose() * weights;
  each.array() *= 1 + a * s * (1 + a / 2 * s);
  Matrix H = product(Z_.transpose(), Matrix(each.asDiagonal() * Z_));
  const Vector terms = terms_.transpose() * weights;
  Vector along = axes_.transpose() * z;
  along = terms.segment(d, d) + along.cwiseProduct(terms.segment(2 * d, d));
  multiply(H, axes_, Matrix(along.asDiagonal() * axes_.transpose()), 1, 1);
  H.diagonal().array() += terms[3 * d];
  return H;
}

}  // namespace natevo::detail::NATEVO_ISA
