#include "methods/archive/quadratic_program.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// Every row is this soft, beside its own Gram entry, so that dependent rows need no special case.
constexpr double least_softness = 1e-13;
constexpr double row_tolerance = 1e-11;
constexpr double radius_tolerance = 0.02;
constexpr int most_dampings = 16;

/// x = R^-1 x and x = R'^-1 x, for the triangle at the top left of R.
void solve_upper(const Matrix& R, Vector& x) {
  back_substitute({R.data(), R.rows(), R.cols()}, {x.data(), x.size()});
}

void solve_transposed(const Matrix& R, Vector& x) {
  R.topLeftCorner(x.size(), x.size()).transpose().triangularView<Eigen::Lower>().solveInPlace(x);
}

}  // namespace

void QuadraticProgram::reset(Index dimension, Index rows) {
  H.setZero(dimension, dimension);
  g.setZero(dimension);
  A.resize(rows, dimension);
  low.resize(rows);
  high.resize(rows);
  softness.setZero(rows);
  multipliers.setZero(rows);
  side_.setZero(rows);
  active_.resize(rows);
  held_.resize(rows, dimension);
  gram_.resize(rows, rows);
  count_ = 0;
  damping_ = 0;
}

bool QuadraticProgram::solve(double radius) {
  const double size = H.norm() + g.norm() / radius + (softness.array() > 0).cast<double>().sum();
  if (!(size > 0 && size < HUGE_VAL)) return false;
  // The dual form starts from the minimiser without rows, and loses digits if that is far away.
  const double least = (A.rows() > 0 ? 1e-10 : 1e-15) * size;
  double too_low = 0;
  double enough = HUGE_VAL;
  bool solved = false;
  damping_ = std::max(damping_, least);
  for (int attempt = 0; attempt < most_dampings; ++attempt) {
    double next = 0;
    solved = factorise();
    if (solved) {
      solve_again();
      const double length = z.norm();
      if (length < radius && damping_ <= std::max(least, 1.05 * too_low)) break;
      if (std::abs(length - radius) < radius_tolerance * radius) break;
      (length < radius ? enough : too_low) = damping_;
      next = std::max(damping_ + (length / radius - 1) * square(length) / sensitivity(), least);
    } else {
      too_low = damping_;
    }
    if (too_low > 1e3 * size || attempt == most_dampings - 1) break;
    if (!(next > too_low && next < enough)) {
      next = enough < HUGE_VAL ? std::sqrt(std::max(too_low, 1e-3 * enough) * enough)
                               : std::max(4 * too_low, 0.1 * size);
    }
    damping_ = std::min(next, 2e3 * size);
  }
  if (!solved) {
    damping_ = std::min(enough, 2 * size);
    if (!factorise()) return false;
    solve_again();
  }
  return z.allFinite();
}

bool QuadraticProgram::factorise() {
  const Index d = g.size();
  R_ = H;
  R_.diagonal().array() += damping_;
  if (!eliminate({R_.data(), d, d}, 0, d, d)) return false;
  v_ = g;
  solve_transposed(R_, v_);
  M_ = A;
  if (A.rows() > 0) divide_by_factor({M_.data(), A.rows(), d}, {R_.data(), d, d});
  extend_gram(0);
  return true;
}

void QuadraticProgram::extend_gram(Index first) {
  for (Index k = first; k < count_; ++k) {
    held_.row(k) = M_.row(active_[k]);
    Vector row = held_.topRows(k) * held_.row(k).transpose();
    solve_transposed(gram_, row);
    gram_.col(k).head(k) = row;
    const double own = held_.row(k).squaredNorm();
    gram_(k, k) = std::sqrt(std::max(own - row.squaredNorm(), 0.0) + least_softness * own +
                            softness[active_[k]] + 1e-300);
  }
}

void QuadraticProgram::solve_gram(Vector& b) const {
  solve_transposed(gram_, b);
  solve_upper(gram_, b);
}

void QuadraticProgram::solve_again() {
  for (Index change = 0; change < 10 + 4 * A.rows(); ++change) {
    if (hold_active_rows() && !activate_worst_row()) break;
  }
  z = u_;
  solve_upper(R_, z);
}

bool QuadraticProgram::hold_active_rows() {
  u_ = -v_;
  if (count_ == 0) return true;
  const auto held = held_.topRows(count_);
  Vector wanted = Vector::Zero(count_);
  Vector excess(count_);
  // The second pass wins back the digits that the Gram matrix loses.
  for (int pass = 0; pass < 2; ++pass) {
    excess.noalias() = held * u_;
    for (Index k = 0; k < count_; ++k) {
      const Index i = active_[k];
      excess[k] -= (side_[i] > 0 ? high[i] : low[i]) + softness[i] * wanted[k];
    }
    solve_gram(excess);
    wanted += excess;
    u_.noalias() -= held.transpose() * excess;
  }

  double share = 1;
  Index released = -1;
  for (Index k = 0; k < count_; ++k) {
    const Index i = active_[k];
    if (low[i] == high[i] || side_[i] * wanted[k] >= 0) continue;
    const double until_zero = multipliers[i] / (multipliers[i] - wanted[k]);
    if (until_zero <= share) {
      share = until_zero;
      released = k;
    }
  }
  for (Index k = 0; k < count_; ++k) {
    multipliers[active_[k]] += share * (wanted[k] - multipliers[active_[k]]);
  }
  if (released < 0) return true;
  multipliers[active_[released]] = side_[active_[released]] = 0;
  --count_;
  for (Index k = released; k < count_; ++k) active_[k] = active_[k + 1];
  extend_gram(released);
  return false;
}

bool QuadraticProgram::activate_worst_row() {
  double worst = row_tolerance;
  Index row = -1;
  double side = 0;
  for (Index i = 0; i < A.rows(); ++i) {
    if (side_[i] != 0) continue;
    const double at = M_.row(i).dot(u_);
    const double broken = std::max(at - high[i], low[i] - at);
    if (broken > worst) {
      worst = broken;
      row = i;
      side = at > high[i] ? 1 : -1;
    }
  }
  if (row < 0) return false;
  side_[row] = side;
  active_[count_++] = row;
  extend_gram(count_ - 1);
  return true;
}

double QuadraticProgram::sensitivity() const {
  Vector q = z;
  solve_transposed(R_, q);
  const Vector along = held_.topRows(count_) * q;
  Vector weights = along;
  solve_gram(weights);
  return std::max(q.squaredNorm() - along.dot(weights), 1e-12 * q.squaredNorm());
}

}  // namespace natevo::detail::NATEVO_ISA
