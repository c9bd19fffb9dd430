#include "methods/archive/model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// The prior variance of a bowl that is round in the caller's coordinates.
constexpr double round_prior = 1e9;
constexpr Index least_recent = 15, least_graded = 30;

/// The increasing functions of y that compete to be modelled.
enum Target : std::uint8_t { plain, root, squared, logarithm, target_count };
constexpr double concave_shift = 0.15;
constexpr double convex_shift = 1.25;

/// A fresh factor costs the cube of its points, so the limit keeps it near the cost of the rest.
Index largest_capacity(Index d) { return std::max(Index{300}, 3 * d); }

Index capacity(Index d, Index lambda) {
  const Index wanted = std::max(2 * quadratic_terms(d) + 20, 3 * lambda / 2);
  return std::min(wanted, largest_capacity(d));
}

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

Index ArchiveModel::most_points(Index d, Index lambda) {
  return KernelFactor::most_points(capacity(d, lambda));
}

ArchiveModel::ArchiveModel(Index dimension, Index lambda)
    : d(dimension),
      capacity_(capacity(d, lambda)),
      most_recent_(std::min(std::max(least_recent, lambda), capacity_)),
      factor_(d, target_count + std::max(most_recent_, least_graded)) {}

bool ArchiveModel::weigh(const ConstMatrixMap& points, const ConstVectorMap& values, Frame& frame) {
  // Halved, so that no difference overflows.
  y = values.array() / 2 - values.minCoeff() / 2;
  recent_ = std::min(y.size(), most_recent_);
  const double y_unit = order_statistic(y.tail(recent_), 2 * recent_ / 5);
  const bool grows = factor_.has_room(added_) && size() + added_ <= y.size() && size() >= recent_ &&
                     (frame.settled == factor_.frame().settled).all();
  const Index fresh = grows ? added_ : std::min(y.size(), capacity_);
  const Index count = std::max(fresh, recent_);
  const Array<double> zz =
      frame.locate({points.bottomRows(count).data(), count, d}).rowwise().squaredNorm();
  const double typical_zz = order_statistic(zz.tail(recent_), recent_ / 2);
  if (!(y_unit > 0 && typical_zz > 0)) return false;
  y = (y / y_unit).min(1e100);
  // Bad and distant points may be fitted less closely.
  Array<double> w = (1 + zz / typical_zz).sqrt().rsqrt() / (1 + y.tail(count));
  w /= std::sqrt(w.tail(recent_).square().mean());
  if (!grows) {
    frame.whitening *= std::sqrt(real(d) / typical_zz);
    factor_.begin(frame);
  }
  factor_.add(w.tail(fresh));
  added_ = 0;
  y = y.tail(size()).eval();
  return true;
}

bool ArchiveModel::regress(Index graded) {
  const Index n = size();
  const Index q = KernelFactor::free_columns(d);
  const Index known = q + target_count;
  MatrixMap M = factor_.columns();
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < target_count; ++k)
      M(i, n + q + k) = factor_.weights()[i] * transformed(k, y[i]);
  }
  substitute(M, 0, n, n + q, n + known);
  // A unit column for each graded row. They are 0 above those rows.
  auto units = M.block(n - graded, n + known, graded, graded);
  units.setIdentity();
  substitute(M, n - graded, n, n + known, n + known + graded);

  F_.resize(known, known + graded);
  multiply(F_.leftCols(known), M.middleCols(n, known).transpose(), M.middleCols(n, known));
  multiply(F_.rightCols(graded), M.block(n - graded, n, graded, known).transpose(), units);
  F_.diagonal().head(q) *= 1 + 1e-10;
  F_(q - 1, q - 1) += 1 / round_prior;
  return eliminate({F_.data(), known, F_.cols()}, 0, q, F_.cols());
}

// With P the matrix that maps targets to dual coefficients, leaving row i out changes its
// prediction by (P t)_i / P_ii. Both are Gram entries once the free columns are eliminated.
Index ArchiveModel::grade(Index graded) {
  const Index n = size();
  const Index q = KernelFactor::free_columns(d);
  const auto units = F_.topRightCorner(q, graded);
  const Array<double> whole =
      squared_lengths(factor_.columns().block(n - graded, n + q + target_count, graded, graded));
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
  Array<double> predicted =
      -errors.row(best).tail(recent_).transpose().array() / factor_.weights().tail(recent_);
  for (Index i = 0; i < recent_; ++i) predicted[i] += transformed(best, y[n - recent_ + i]);
  tau = kendall(y.tail(recent_), predicted);
  return best;
}

bool ArchiveModel::fit(const ConstMatrixMap& points, const ConstVectorMap& values, Frame frame,
                       const Matrix& steps) {
  if (!weigh(points, values, frame)) return false;
  const Index n = size();
  const Index q = KernelFactor::free_columns(d);
  const Index graded = std::min(n, std::max(recent_, least_graded));
  if (!factor_.factorise({points.bottomRows(n).data(), n, d}) || !regress(graded)) return false;

  const Index target = q + grade(graded);
  Vector beta = F_.col(target).head(q);
  back_substitute({F_.data(), q, F_.cols()}, {beta.data(), q});
  const MatrixMap M = factor_.columns();
  Vector dual = M.col(n + target) - M.middleCols(n, q) * beta;
  back_substitute({M.data(), n, M.cols()}, {dual.data(), n});

  const Vector centre = factor_.frame().locate({frame.origin.data(), 1, d}).transpose();
  factor_.differentiate(dual, beta, centre, g, H);
  const Matrix T = product(steps, factor_.frame().whitening);
  g = T * g;
  multiply_transposed(H, product(T, H), T);
  return std::isfinite(g.squaredNorm() + H.squaredNorm());
}

void ArchiveModel::visit(StateVisitor& visitor) {
  const StateVisitor::Scope scope(visitor, "model");
  factor_.visit(visitor, largest_capacity(d));
  visitor.counter("added", added_);
}

}  // namespace natevo::detail::NATEVO_ISA
