#include "methods/archive/neighbourhood.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/box.hpp"
#include "kernels/cholesky.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// Points cover their direction up to this distance.
constexpr double most_cover_distance = 8;
/// A direction is a gap if the covering points' squared cosines with it sum to less.
constexpr double least_cover = 0.03;

}  // namespace

Neighbourhood::Neighbourhood(const ArchiveView& view, const Box<double>* box, Index dimension)
    : archive(view),
      box_(box),
      d(dimension),
      low_(Array<double>::Constant(d, -HUGE_VAL)),
      high_(-low_) {
  if (box == nullptr) return;
  low_ = ConstVectorMap(box->low, d);
  high_ = ConstVectorMap(box->high, d);
}

Vector Neighbourhood::excess(Index row) const {
  const Index m = archive.constraint_count;
  const ConstVectorMap c(archive.constraints + row * m, m);
  return c - c.cwiseMax(ConstVectorMap(archive.low, m)).cwiseMin(ConstVectorMap(archive.high, m));
}

double Neighbourhood::merit(Index row, const Vector& weights) const {
  if (weights.size() == 0) return archive.values[row];
  const double sum = archive.values[row] + excess(row).cwiseProduct(weights).blueNorm();
  return std::isnan(sum) ? HUGE_VAL : sum;
}

bool Neighbourhood::feasible(Index row) const {
  const ConstVectorMap tolerances(archive.tolerances, archive.constraint_count);
  return (excess(row).array().abs() <= tolerances.array()).all();
}

bool Neighbourhood::look(Ellipsoid& region, const Vector& weights) {
  const Index n = std::min(archive.fresh, neighbourhood_rows(d));
  if (n == 0) return false;
  first = archive.size - n;
  points_.resize(d, n);
  rises.resize(n);
  Vector x(d);
  for (Index i = 0; i < n; ++i) {
    const double* point = archive.points + (first + i) * d;
    if (box_ != nullptr) {
      x = ConstVectorMap(point, d);
      fold(*box_, 0, d, x.data());
      point = x.data();
    }
    points_.col(i) = ConstVectorMap(point, d);
    rises[i] = merit(first + i, weights);
  }
  Index centre = 0;
  if (weights.size() < archive.constraint_count) {
    region.locate(points_).colwise().squaredNorm().minCoeff(&centre);
  } else {
    rises.minCoeff(&centre);
  }
  best = first + centre;
  if (!(rises[centre] < HUGE_VAL)) return false;
  rises -= double{rises[centre]};
  centre_ = region.centre = points_.col(centre);
  axes = region.axes();
  return true;
}

void Neighbourhood::locate(const Ellipsoid& region) {
  Z = region.locate(points_);
  distances = squared_lengths(Z).sqrt();
  distances = (rises < HUGE_VAL && distances < HUGE_VAL).select(distances, HUGE_VAL);
}

Array<double> Neighbourhood::point(const Vector& z) const {
  const Vector step = axes.transpose() * z;
  return (centre_ + step.array()).max(low_).min(high_);
}

double Neighbourhood::fit_in_bounds(const Ellipsoid& region, Vector& z) const {
  Matrix ends(d, 2);
  ends.col(0) = point(z);
  ends.col(1) = point(-z);
  ends = region.locate(ends).transpose();
  const Array<double> overshoot = (ends.rowwise().norm() / z.norm()).array().max(1.0);
  const Vector along = ends * z;
  const Array<double> share = along.array().abs() / overshoot / z.squaredNorm();
  const Index end = 0.9 * share[1] > share[0] ? 1 : 0;
  z = ends.row(end) / overshoot[end];
  return share[end];
}

Fence Neighbourhood::fence() const {
  const Array<double> reach = axes.colwise().norm();
  const Array<double> below = (low_ - centre_) / reach;
  const Array<double> above = (high_ - centre_) / reach;
  const Array<bool> near = below > -1.1 || above < 1.1;
  Fence fence{Matrix(near.count(), d), Vector(near.count()), Vector(near.count())};
  for (Index j = 0, k = 0; j < d; ++j) {
    if (!near[j]) continue;
    fence.normals.row(k) = axes.col(j) / reach[j];
    fence.low[k] = below[j];
    fence.high[k++] = above[j];
  }
  return fence;
}

Vector Neighbourhood::linear_gradient(Index k) const {
  return axes * Vector(ConstVectorMap(archive.linear_slopes + k * d, d));
}

Matrix Neighbourhood::gaps(Index most, double closest, const Vector& chance) const {
  Matrix W(Z.cols() + archive.linear_count, d);
  Index rows = 0;
  for (Index i = 0; i < Z.cols(); ++i) {
    if (distances[i] < most_cover_distance)
      W.row(rows++) = Z.col(i) / std::max(distances[i], closest);
  }
  // No step will leave a linear equality, so no sample has to.
  for (Index k = 0; k < archive.linear_count; ++k) {
    const Index column = archive.linear_columns[k];
    if (archive.low[column] == archive.high[column])
      W.row(rows++) = 1e3 * linear_gradient(k).normalized();
  }
  // Inverse iteration on W'W, from the axis that is covered least.
  Matrix R = product(W.topRows(rows).transpose(), W.topRows(rows));
  R.diagonal().array() += least_cover / 10;
  if (!eliminate({R.data(), d, d}, 0, d, d)) return {0, d};
  Matrix inverse = Matrix::Identity(d, d);
  divide_by_factor({inverse.data(), d, d}, {R.data(), d, d});
  Matrix open(d, d);
  multiply_transposed(open, inverse, inverse);
  Matrix found(std::min(most, d), d);
  Index count = 0;
  for (; count < found.rows(); ++count) {
    Index axis = 0;
    (open.diagonal().array() * (1 + 0.01 * chance.array())).maxCoeff(&axis);
    Vector u;
    Vector next = open.row(axis);
    for (int iteration = 0; iteration < 3; ++iteration) {
      u = next.normalized();
      next.noalias() = open * u;
    }
    if (!(u.dot(next) * 1.1 * least_cover > 1)) break;
    found.row(count) = u;
    // As if a point lay there (Sherman and Morrison).
    const Vector scaled = next / (1 + u.dot(next));
    open -= scaled.lazyProduct(next.transpose());
  }
  return found.topRows(count);
}

}  // namespace natevo::detail::NATEVO_ISA
