#include "methods/archive/model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

// The prior: the variance of each kind of term, beside that of a product z_i z_j.
/// The error of a row, over d.
constexpr double ridge = 0.002;
/// A bowl that is round in the caller's coordinates.
constexpr double round_prior = 1e9;
/// A curvature along one of the caller's axes, while there are fewer points than terms.
constexpr double axis_prior = 10;
/// A bump d^2 bump_prior / (1 + bump_decay |z - z_i|^2 / d) at each point. They are so wide that
/// they stand for small terms of every higher degree, which distant points need.
constexpr double bump_prior = 4000;
constexpr double bump_decay = 0.001;

/// The increasing functions of y that compete to be modelled.
enum Target : std::uint8_t { plain, root, squared, logarithm, target_count };
constexpr double concave_shift = 0.15;
constexpr double convex_shift = 1.25;

/// The columns outside the kernel: z, then 1, |z|^2 and the round bowl.
constexpr Index free_columns(Index d) { return d + 3; }

double kendall(const Array<double>& a, const Array<double>& b) {
  Index sum = 0;
  for (Index i = 0; i < a.size(); ++i) {
    for (Index j = 0; j < a.size(); ++j) {
      sum += (a[i] < a[j] && b[i] < b[j] ? 1 : 0) - (a[i] < a[j] && b[i] > b[j] ? 1 : 0);
    }
  }
  return 2 * real(sum) / real(a.size() * (a.size() - 1));
}

double transformed(Index target, double y) {
  if (target == root) return std::sqrt(y + concave_shift);
  if (target == squared) return square(y + convex_shift);
  return target == logarithm ? std::log(y + concave_shift) : y;
}

double slope(Index target, double y) {
  if (target == root) return 0.5 / std::sqrt(y + concave_shift);
  if (target == squared) return 2 * (y + convex_shift);
  return target == logarithm ? 1 / (y + concave_shift) : 1;
}

}  // namespace

bool ArchiveModel::normalise(const Matrix& Z, const ConstVectorMap& values, const Matrix& A,
                             Index recent) {
  // Halved, so that no difference overflows.
  y = values.array() / 2 - values.minCoeff() / 2;
  zz = Z.rowwise().squaredNorm();
  const double y_unit = order_statistic(y.tail(recent), 2 * recent / 5);
  z_unit = std::sqrt(order_statistic(zz.tail(recent), recent / 2) / real(d));
  if (!(y_unit > 0 && z_unit > 0)) return false;
  y = (y / y_unit).min(1e100);
  zz /= square(z_unit);
  Z_ = Z / z_unit;
  Zt_ = Z_.transpose();
  // Bad and distant points may be fitted less closely.
  w = (1 + zz / real(d)).sqrt().rsqrt() / (1 + y);
  w /= std::sqrt(w.tail(recent).square().mean());

  A_ = A * (std::sqrt(real(d)) / A.norm());
  aa = A_.colwise().squaredNorm();
  Ut_.resize(d, n);
  multiply(Ut_, A_.transpose(), Zt_);
  Ut_.array() = Ut_.array().square().colwise() * aa.inverse();
  return true;
}

void ArchiveModel::assemble_kernel() {
  constexpr Index panel = 12;
  const double height = bump_prior * real(d * d);
  const double decay = bump_decay / real(d);
  work_.resize(panel, n);
  for (Index top = 0; top < n; top += panel) {
    const Index rows = std::min(panel, n - top);
    const Index rest = n - top;
    multiply(work_.topLeftCorner(rows, rest), Z_.middleRows(top, rows), Zt_.rightCols(rest));
    auto block = M_.block(top, top, rows, rest);
    if (underdetermined()) {
      multiply(block, Ut_.middleCols(top, rows).transpose(), Ut_.rightCols(rest), axis_prior);
    } else {
      block.setZero();
    }
    for (Index i = top; i < top + rows; ++i) {
      const auto dots = work_.row(i - top).head(rest).transpose().array();
      auto row = M_.row(i).segment(top, rest).transpose().array();
      // The Gram matrix of the second-order scores is (z_i'z_j)^2 / 2.
      row =
          (row + 0.5 * dots.square() + height / (1 + decay * (zz[i] + zz.tail(rest) - 2 * dots))) *
          (w[i] * w.tail(rest));
      M_(i, i) += 1e-12 * M_(i, i) + ridge * real(d);
    }
  }
}

void ArchiveModel::assemble_columns(Index graded) {
  const Index q = free_columns(d);
  const Vector bowl = Ut_.transpose() * aa.matrix();
  for (Index i = 0; i < n; ++i) {
    auto row = M_.row(i).segment(n, q + target_count + graded);
    row.head(d) = w[i] * Z_.row(i);
    row[d] = w[i];
    row[d + 1] = w[i] * (zz[i] - real(d));
    row[d + 2] = w[i] * bowl[i];
    for (Index k = 0; k < target_count; ++k) row[q + k] = w[i] * transformed(k, y[i]);
    row.tail(graded).setZero();
    if (i >= n - graded) row[row.size() - (n - i)] = 1;
  }
}

// With P the matrix that maps targets to dual coefficients, leaving row i out changes its
// prediction by (P t)_i / P_ii. Both are Gram entries once the free columns are eliminated.
Index ArchiveModel::grade(Index graded, Index recent) {
  const Index q = free_columns(d);
  const auto units = F_.topRightCorner(q, graded);
  const Array<double> whole = M_.bottomRightCorner(graded, graded).colwise().squaredNorm();
  const Array<double> P =
      (whole - units.colwise().squaredNorm().transpose().array()).max(1e-9 * whole);
  Matrix errors = F_.bottomRightCorner(target_count, graded);
  multiply(errors, F_.block(0, q, q, target_count).transpose(), units, -1, 1);
  errors.array().rowwise() /= P.transpose();

  Eigen::Array<double, target_count, 1> loss = Eigen::Array<double, target_count, 1>::Zero();
  for (Index k = 0; k < target_count; ++k) {
    for (Index i = 0; i < graded; ++i)
      loss[k] += std::abs(errors(k, i)) / slope(k, y[n - graded + i]);
  }
  Index best = 0;
  loss.minCoeff(&best);
  Array<double> predicted = -errors.row(best).tail(recent).transpose().array() / w.tail(recent);
  for (Index i = 0; i < recent; ++i) predicted[i] += transformed(best, y[n - recent + i]);
  tau = kendall(y.tail(recent), predicted);
  return best;
}

bool ArchiveModel::fit(const Matrix& Z, const ConstVectorMap& values, const Matrix& A,
                       Index recent) {
  n = Z.rows();
  d = Z.cols();
  if (!normalise(Z, values, A, recent)) return false;
  const Index q = free_columns(d);
  const Index graded = std::min(n, std::max(recent, Index{30}));
  const Index known = q + target_count;
  M_.resize(n, n + known + graded);
  assemble_kernel();
  assemble_columns(graded);
  // The unit columns are 0 above the graded rows.
  const MatrixMap M(M_.data(), n, M_.cols());
  if (!eliminate(M, 0, n - graded, n + known) || !eliminate(M, n - graded, n, M.cols())) {
    return false;
  }

  F_.resize(known, known + graded);
  multiply(F_.leftCols(known), M_.middleCols(n, known).transpose(), M_.middleCols(n, known));
  multiply(F_.rightCols(graded), M_.block(n - graded, n, graded, known).transpose(),
           M_.bottomRightCorner(graded, graded));
  F_.diagonal().head(q) *= 1 + 1e-10;
  F_(q - 1, q - 1) += 1 / round_prior;
  if (!eliminate({F_.data(), known, F_.cols()}, 0, q, F_.cols())) return false;
  differentiate(q + grade(graded, recent));
  return std::isfinite(g.squaredNorm() + H.squaredNorm());
}

void ArchiveModel::differentiate(Index target) {
  const Index q = free_columns(d);
  Vector beta = F_.col(target).head(q);
  back_substitute({F_.data(), q, F_.cols()}, {beta.data(), q});
  Vector alpha = M_.col(n + target) - M_.middleCols(n, q) * beta;
  back_substitute({M_.data(), n, M_.cols()}, {alpha.data(), n});
  alpha.array() *= w;

  const double decay = bump_decay / real(d);
  // The gradient of bump i at 0 is pull_i z_i.
  const Array<double> pull =
      2 * bump_prior * real(d * d) * decay * alpha.array() / (1 + decay * zz).square();
  g = (beta.head(d) + Zt_ * pull.matrix()) / z_unit;
  H.resize(d, d);
  work_ = (alpha.array() + 4 * decay * pull / (1 + decay * zz)).matrix().asDiagonal() * Z_;
  multiply(H, Zt_, work_);
  const Vector along_axes =
      2 * ((underdetermined() ? axis_prior : 0) * (Ut_ * alpha).array() / aa + beta[d + 2]);
  work_ = along_axes.asDiagonal() * A_.transpose();
  multiply(H, A_, work_, 1, 1);
  H.diagonal().array() += 2 * beta[d + 1] - pull.sum();
  H /= square(z_unit);
}

}  // namespace natevo::detail::NATEVO_ISA
