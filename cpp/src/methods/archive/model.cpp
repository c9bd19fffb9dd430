#include "methods/archive/model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr double ridge = 3e-3;
constexpr double round_prior = 100;
constexpr Index transforms = 3;

/// The entry that has `rank` others before it in sorted order.
double order_statistic(const Array<double>& values, Index rank) {
  for (const double value : values) {
    if ((values < value).count() <= rank && (values <= value).count() > rank) return value;
  }
  return 0;
}

double kendall(const Array<double>& a, const Array<double>& b) {
  double sum = 0;
  for (Index i = 1; i < a.size(); ++i) {
    sum += ((a.head(i) - a[i]).sign() * (b.head(i) - b[i]).sign()).sum();
  }
  return 2 * sum / real(a.size() * (a.size() - 1));
}

MatrixMap whole(Matrix& M) { return {M.data(), M.rows(), M.cols()}; }
ConstMatrixMap factor_in(const Matrix& M) { return {M.data(), M.rows(), M.cols()}; }

}  // namespace

bool ArchiveModel::fit(const Matrix& Z, const ConstVectorMap& values, const Matrix& A,
                       Index recent) {
  const Index n = Z.rows();
  const Index d = Z.cols();
  Array<double> y = values.array() / 2 - values.minCoeff() / 2;
  Array<double> zz = Z.rowwise().squaredNorm();
  const double y_unit = order_statistic(y.tail(recent), 35 * recent / 100);
  const double z_unit = std::sqrt(order_statistic(zz.tail(recent), recent / 2) / real(d));
  if (!(y_unit > 0 && z_unit > 0)) return false;
  y = (y / y_unit).min(1e100);
  zz /= square(z_unit);
  Z_ = Z / z_unit;
  Zt_ = Z_.transpose();
  Array<double> w = ((1 + y) * (1 + y).sqrt() * (1 + zz / real(d))).rsqrt();
  w /= std::sqrt(w.tail(recent).square().mean());

  // The second-order scores enter through their Gram matrix, (z_i'z_j)^2 / 2.
  K_.resize(n, n);
  multiply(K_, Z_, Zt_);
  for (Index i = 0; i < n; ++i) {
    auto row = K_.row(i).tail(n - i).array();
    row = w[i] / 2 * row.square() * w.tail(n - i).transpose();
    K_(i, i) += 1e-12 * K_(i, i) + ridge * real(d);
  }
  if (!cholesky(whole(K_))) return false;

  // One row for each column that is all but undamped, then one for each target.
  const Index q = d + 3;
  const double bowl_scale = round_prior * real(d) / A.squaredNorm();
  work_.resize(n, d);
  multiply(work_, Z_, A);
  X_.resize(q + transforms, n);
  X_.topRows(d) = Zt_;
  X_.row(d).setOnes();
  X_.row(d + 1) = zz - real(d);
  X_.row(d + 2) = bowl_scale * work_.rowwise().squaredNorm();
  X_.row(q) = y;
  X_.row(q + 1) = (y + 0.1).sqrt();
  X_.row(q + 2) = (y + 1).square();
  const Matrix targets = X_.bottomRows(transforms);
  X_.array().rowwise() *= w.transpose();
  divide_by_factor(whole(X_), factor_in(K_));

  F_.resize(q, q);
  multiply_transposed(F_, X_.topRows(q), X_.topRows(q));
  F_.diagonal() *= 1 + 1e-10;
  F_(q - 1, q - 1) += 1;
  if (!cholesky(whole(F_))) return false;
  Matrix beta(transforms, q);
  multiply_transposed(beta, X_.bottomRows(transforms), X_.topRows(q));
  divide_by_factor(whole(beta), factor_in(F_));
  divide_by_transposed_factor(whole(beta), factor_in(F_));
  Matrix alpha = X_.bottomRows(transforms);
  multiply(alpha, beta, X_.topRows(q), -1, 1);
  divide_by_transposed_factor(whole(alpha), factor_in(K_));

  // The last rows of the inverse factor need only the last block of the factor.
  const Index graded = std::min(n, 3 * recent);
  work_ = K_.bottomRightCorner(graded, graded);
  inverse_.setIdentity(graded, graded);
  divide_by_factor(whole(inverse_), factor_in(work_));
  work_.resize(graded, q);
  multiply_transposed(work_, inverse_, X_.topRightCorner(q, graded));
  divide_by_factor(whole(work_), factor_in(F_));
  const Array<double> all = inverse_.rowwise().squaredNorm();
  const Array<double> left = (all - work_.rowwise().squaredNorm().array()).max(1e-9 * all);
  errors_ = alpha.rightCols(graded).array().rowwise() / left.transpose();

  const auto error = [&](Index k) { return errors_.row(k).transpose().array().abs(); };
  const Eigen::Array3d loss(error(0).sum(), (error(1) * 2 * (y.tail(graded) + 0.1).sqrt()).sum(),
                            (error(2) / (2 * (y.tail(graded) + 1))).sum());
  Index k = 0;
  loss.minCoeff(&k);
  tau =
      kendall(y.tail(recent), targets.row(k).tail(recent).transpose().array() -
                                  errors_.row(k).tail(recent).transpose().array() / w.tail(recent));

  Zt_.array().rowwise() *= alpha.row(k).array() * w.transpose();
  H.resize(d, d);
  multiply(H, Zt_, Z_);
  work_ = A.transpose();
  multiply(H, A, work_, 2 * bowl_scale * beta(k, d + 2), 1);
  H.diagonal().array() += 2 * beta(k, d + 1);
  H /= square(z_unit);
  g = beta.row(k).head(d) / z_unit;
  return std::isfinite(g.squaredNorm() + H.squaredNorm() + tau);
}

}  // namespace natevo::detail::NATEVO_ISA
