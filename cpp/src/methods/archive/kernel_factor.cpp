#include "methods/archive/kernel_factor.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

// The prior: the variance of each kind of term, beside that of a product z_i z_j.
/// The error of a row, over d.
constexpr double ridge = 0.002;
/// A curvature along one of the caller's axes, while there are fewer points than terms.
constexpr double axis_prior = 10;
/// A bump d^2 bump_prior / (1 + bump_decay |z - z_i|^2 / d) at each point. They are so wide that
/// they stand for small terms of every higher degree, which distant points need.
constexpr double bump_prior = 4000;
constexpr double bump_decay = 0.001;

/// A smaller factor is cheap, and its frame changes fast, so it is made afresh each time.
constexpr Index least_growing = 200;

}  // namespace

Matrix Frame::locate(const ConstMatrixMap& points) const {
  return product(Matrix(points.array().rowwise() - origin.transpose()), whitening);
}

KernelFactor::KernelFactor(Index dimension, Index spare) : d(dimension), spare_(spare) {}

void KernelFactor::begin(const Frame& frame) {
  clear();
  frame_ = frame;
}

bool KernelFactor::has_room(Index points) const {
  return batches_ > 0 && batches_ < most_batches && ends_[1] >= least_growing && points > 0 &&
         size() + points <= most_points(ends_[1]);
}

void KernelFactor::add(const Array<double>& weights) {
  const Index n = size() + weights.size();
  w.conservativeResize(n);
  w.tail(weights.size()) = weights;
  ends_[++batches_] = n;
}

bool KernelFactor::factorise(const ConstMatrixMap& points) {
  if (built_ == 0) prepare();
  for (; built_ < batches_; ++built_) {
    const Index old = ends_[built_];
    const Index n = ends_[built_ + 1];
    place({points.data() + old * d, n - old, d}, old);
    assemble_free_columns(old, n);
    assemble_kernel(old, n);
    substitute(columns(), 0, old, old, n);
    if (!eliminate(columns(), old, n, n + free_columns(d))) {
      clear();
      return false;
    }
  }
  return true;
}

void KernelFactor::prepare() {
  const Index most = most_points(ends_[1]);
  Z_.resize(most, d);
  Zt_.resize(d, most);
  Ut_.resize(d, most);
  zz.resize(most);
  M_.resize(most, most + free_columns(d) + spare_);
  A_ = frame_.A * (std::sqrt(real(d)) / frame_.A.norm());
  aa = squared_lengths(A_);
}

void KernelFactor::place(const ConstMatrixMap& points, Index first) {
  const Index count = points.rows();
  const Matrix Z = frame_.locate(points);
  Z_.middleRows(first, count) = Z;
  Zt_.middleCols(first, count) = Z.transpose();
  zz.segment(first, count) = Z.rowwise().squaredNorm();
  auto U = Ut_.middleCols(first, count);
  multiply(U, A_.transpose(), Zt_.middleCols(first, count));
  U.array() = U.array().square().colwise() * aa.inverse();
}

/// Those of earlier points move right, to make room for the kernel's new columns.
void KernelFactor::assemble_free_columns(Index first, Index last) {
  const Index q = free_columns(d);
  M_.block(0, last, first, q) = M_.block(0, first, first, q).eval();
  const Vector bowl = Ut_.middleCols(first, last - first).transpose() * aa.matrix();
  for (Index i = first; i < last; ++i) {
    auto row = M_.row(i).segment(last, q);
    row << Z_.row(i), 1, zz[i] - real(d), bowl[i - first];
    row *= w[i];
  }
}

void KernelFactor::assemble_kernel(Index first, Index last) {
  constexpr Index panel = 12;
  const double height = bump_prior * real(d * d);
  const double decay = bump_decay / real(d);
  Matrix work(panel, last - first);
  for (Index top = 0; top < last; top += panel) {
    const Index rows = std::min(panel, last - top);
    const Index left = std::max(top, first);
    const Index rest = last - left;
    multiply(work.topLeftCorner(rows, rest), Z_.middleRows(top, rows), Zt_.middleCols(left, rest));
    auto block = M_.block(top, left, rows, rest);
    if (underdetermined()) {
      multiply(block, Ut_.middleCols(top, rows).transpose(), Ut_.middleCols(left, rest),
               axis_prior);
    } else {
      block.setZero();
    }
    for (Index i = top; i < top + rows; ++i) {
      const auto dots = work.row(i - top).head(rest).transpose().array();
      const auto apart = zz[i] + zz.segment(left, rest) - 2 * dots;
      auto row = M_.row(i).segment(left, rest).transpose().array();
      // The Gram matrix of the second-order scores is (z_i'z_j)^2 / 2.
      row = (row + 0.5 * dots.square() + height / (1 + decay * apart)) *
            (w[i] * w.segment(left, rest));
      if (i >= first) M_(i, i) += 1e-12 * M_(i, i) + ridge * real(d);
    }
  }
}

void KernelFactor::differentiate(const Vector& dual, const Vector& beta, const Vector& z, Vector& g,
                                 Matrix& H) const {
  const Index n = size();
  const Vector alpha = dual.array() * weights();
  const Vector along_axes =
      2 *
      ((underdetermined() ? axis_prior : 0) * (Ut_.leftCols(n) * alpha).array() / aa + beta[d + 2]);
  H = product(A_, Matrix(along_axes.asDiagonal() * A_.transpose()));
  H.diagonal().array() += 2 * beta[d + 1];
  const auto Zt = Zt_.leftCols(n);
  g = beta.head(d) + H * z + Zt * alpha.cwiseProduct(Zt.transpose() * z);

  // alpha is orthogonal to 1 and z, so the points' second moment is the same about any centre.
  const Matrix Dt = Zt.colwise() - z;
  const double decay = bump_decay / real(d);
  const Array<double> falloff = (1 + decay * squared_lengths(Dt)).inverse();
  // The gradient of bump i is pull_i (z_i - z).
  const Array<double> pull =
      2 * bump_prior * real(d * d) * decay * alpha.array() * falloff.square();
  g += Dt * pull.matrix();
  const Vector each = alpha.array() + 4 * decay * pull * falloff;
  multiply_transposed(H, Matrix(Dt * each.asDiagonal()), Dt, 1, 1);
  H.diagonal().array() -= pull.sum();
}

void KernelFactor::visit(StateVisitor& visitor, Index most) {
  Index batches = has_room(1) && !visitor.loading() ? batches_ : 0;
  visitor.index("batches", batches, most_batches);
  if (visitor.loading()) clear();
  if (batches == 0) return;
  batches_ = batches;
  // Sizes less one, so that no file can hold an empty batch or put them out of order.
  for (Index k = 0; k < batches; ++k) {
    const char name[] = {'s', 'i', 'z', 'e', '_', static_cast<char>('a' + k), 0};
    Index further = visitor.loading() ? 0 : ends_[k + 1] - ends_[k] - 1;
    visitor.index(name, further, most);
    ends_[k + 1] = ends_[k] + further + 1;
  }
  if (visitor.loading()) {
    w.setZero(size());
    frame_ = {Array<double>::Zero(d), Matrix::Zero(d, d), Matrix::Zero(d, d),
              Array<double>::Zero(d)};
  }
  visitor("weights", w.data(), size());
  visitor("origin", frame_.origin.data(), d);
  visitor("whitening", frame_.whitening.data(), d * d);
  visitor("axes", frame_.A.data(), d * d);
  visitor("settled", frame_.settled.data(), d);
}

}  // namespace natevo::detail::NATEVO_ISA
