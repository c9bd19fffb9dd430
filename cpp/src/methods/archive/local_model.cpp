#include "methods/archive/local_model.hpp"

#include <algorithm>
#include <cmath>

#include "methods/archive/algebra.hpp"
#include "methods/archive/model.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr double least_bend = 1e-6;
constexpr double most_bend = 0.1;
constexpr double bend_factor = 6;
/// A point whose merit rises this much more steeply than most is beyond a pole or a wall.
constexpr double outlying_steepness = 3e3;
/// The powers of the value that compete to be modelled.
constexpr double powers[] = {1, 0.5, 0};
/// The penalty is at least multiplier_margin times the multipliers' length, and falls by no more
/// than penalty_decay in a step.
constexpr double multiplier_margin = 1.2;
constexpr double penalty_decay = 0.5;

/// Writes the value or the residuals, and then the constraints.
template <class Column>
void read_outputs(const ArchiveView& archive, Index row, Column&& y) {
  const Index r = archive.residual_count;
  const Index m = archive.constraint_count;
  y[0] = archive.values[row];
  y.head(r) = ConstVectorMap(archive.residuals + row * r, r);
  y.tail(m) = ConstVectorMap(archive.constraints + row * m, m);
}

}  // namespace

double Warp::operator()(double rise) const {
  if (power == 1 || rise < 0) return rise;
  if (power == 0) return shift * std::log1p(rise / shift);
  return rise < HUGE_VAL ? 2 * rise / (1 + std::sqrt(1 + rise / shift)) : rise;
}

Array<Index> LocalModel::choose_rows(const Neighbourhood& near) {
  const Index d = near.Z.rows();
  const Array<double>& r = near.distances;
  // A fit costs the cube of this.
  const Index affordable = std::clamp<Index>(4 * d, 80, 2 * d + 100);
  const Index most = std::min(std::min(2 * quadratic_terms(d), affordable), r.size() - 1);
  const double farthest = std::min(order_statistic(r, most), 1e12);
  Array<Index> rows(r.size());
  Array<double> steepness(r.size());
  Index n = 0;
  for (Index i = 0; i < r.size(); ++i) {
    if (r[i] > farthest || r[i] < 1e-7) continue;
    steepness[n] = std::abs(near.rises[i]) / (r[i] * (1 + r[i]));
    rows[n++] = i;
  }
  const double usual = n > d ? order_statistic(steepness.head(n), 7 * n / 10) : 0;
  Index kept = 0;
  for (Index k = 0; k < n; ++k) {
    if (usual == 0 || steepness[k] <= outlying_steepness * usual) rows[kept++] = rows[k];
  }
  return rows.head(kept);
}

Index LocalModel::fit(const Matrix& changes, const Vector& importance, Index d, bool alternatives) {
  // The size of the outputs is estimated from what the slopes leave free.
  const Index free = changes.cols() - d;
  upwards_ = !upwards_;
  const double other =
      std::clamp(upwards_ ? bend_ * bend_factor : bend_ / bend_factor, least_bend, most_bend);
  const double bends[] = {bend_, other};
  double least = HUGE_VAL;
  Index chosen = -1;
  Matrix kept;
  for (int k = 0; k < (free > 1 && bends[0] != bends[1] ? 2 : 1); ++k) {
    const double log_determinant = surrogate_.factorise(bends[k]);
    if (!(log_determinant < HUGE_VAL)) continue;
    Matrix whitened = changes;
    surrogate_.whiten(whitened);
    const Vector misfits = (importance.asDiagonal() * whitened).rowwise().squaredNorm();
    Index row = 0;
    const double misfit = alternatives ? misfits.minCoeff(&row) : misfits.sum();
    const double surprise = real(free) / 2 * std::log(misfit + 1e-300) + log_determinant;
    if (!(surprise < least)) continue;
    least = surprise;
    chosen = row;
    bend_ = bends[k];
    surrogate_.keep();
    kept.swap(whitened);
  }
  if (chosen >= 0) surrogate_.solve(alternatives ? Matrix(kept.row(chosen)) : kept);
  return chosen;
}

bool LocalModel::fit_value(const Array<double>& rises, Index d) {
  const Index n = rises.size();
  const double shift = order_statistic(rises, std::min(n / 2, 7 * d / 10));
  const Index count = n > d + 1 && shift > 0 ? 3 : 1;
  Matrix changes(count, n);
  for (Index k = 0; k < count; ++k) changes.row(k) = rises.unaryExpr(Warp{powers[k], shift});
  // Misfits can be compared once the warps' slopes have the same geometric mean.
  const double mean_logarithm = count > 1 ? changes.bottomRows(1).mean() / shift : 0;
  const Vector importance = ((1 - ConstVectorMap(powers, count).array()) * mean_logarithm).exp();
  const Index chosen = fit(changes, importance, d, true);
  if (chosen > 0) forecast.warp = {powers[chosen], shift * unit};
  return chosen >= 0;
}

bool LocalModel::find_step(const Neighbourhood& near, double radius) {
  const ArchiveView& archive = near.archive;
  const Index d = near.Z.rows();
  const Index m = archive.constraint_count;
  Goal goal{archive.residual_count, ConstVectorMap(archive.low, m),
            ConstVectorMap(archive.high, m)};
  const Index q = goal.objectives();
  const Array<Index> rows = choose_rows(near);
  const Index n = rows.size();
  if (n == 0) return false;
  Vector origin(q + m);
  read_outputs(archive, near.best, origin);
  const Matrix points = near.Z(Eigen::seqN(0, d), rows);
  Matrix changes(q + m, n);
  for (Index k = 0; k < n; ++k) read_outputs(archive, near.first + rows[k], changes.col(k));
  changes.colwise() -= origin;
  // In these units no square overflows.
  const double largest = changes.topRows(q).cwiseAbs().maxCoeff();
  const double size = largest > 0 ? largest : 1;
  unit = goal.residuals > 0 ? square(size) : size;
  changes.topRows(q) /= size;
  origin.head(q) /= size;
  if (goal.residuals == 0) origin[0] = 0;

  forecast.warp = {};
  const bool plain = goal.residuals == 0 && m == 0;
  // The first few points beyond the slopes can tell only how curved the value is on the whole.
  surrogate_.place(points, near.axes.colwise().normalized(), plain && n > d && n <= d + 4);
  Vector importance = Vector::Zero(q + m);
  importance.head(q).setConstant(goal.residuals > 0 ? 2 * origin.head(q).norm() / std::sqrt(real(q))
                                                    : 1);
  if (weights.size() > 0) importance.tail(m) = (multipliers_.cwiseAbs() + 0.03 * weights) / unit;
  if (plain ? !fit_value(changes.row(0), d) : fit(changes, importance, d, false) < 0) return false;

  const Vector factors = level_constraints(near, goal, origin);
  if (!surrogate_.slopes().allFinite()) return false;
  step.find(surrogate_, origin, goal, near.fence());
  forecast.gain = unit * (goal.value(origin) - goal.value(step.y));
  if (m > 0) weigh_constraints(goal, origin, factors, radius);
  forecast.merit = near.merit(near.best, weights);
  return std::isfinite(forecast.gain + forecast.merit);
}

Vector LocalModel::level_constraints(const Neighbourhood& near, Goal& goal, Vector& origin) {
  const Index m = goal.low.size();
  const Index q = goal.objectives();
  for (Index k = 0; k < near.archive.linear_count; ++k)
    surrogate_.set_linear(q + near.archive.linear_columns[k], near.linear_gradient(k));
  const Vector excess = goal.excess(origin);
  Vector factors(m);
  for (Index k = 0; k < m; ++k) {
    // A constraint that no step can change much must not drown the others.
    const double slope =
        std::max(surrogate_.slopes().row(q + k).blueNorm(), 1e-6 * std::abs(excess[k]));
    factors[k] = slope > 1e-300 ? 1 / slope : 1;
    surrogate_.rescale(q + k, factors[k]);
  }
  origin.tail(m).array() *= factors.array();
  goal.low.array() *= factors.array();
  goal.high.array() *= factors.array();
  return factors;
}

/// The penalty is above the multipliers, and high enough that the step counts as a gain.
void LocalModel::weigh_constraints(const Goal& goal, const Vector& origin, const Vector& factors,
                                   double radius) {
  const double closer = goal.excess(origin).norm() - goal.excess(step.y).norm();
  double price =
      unit * std::max(1e-3 * step.slope + 1e-12, multiplier_margin * step.multipliers.norm());
  if (closer > 1e-13) price = std::max(price, -2 * forecast.gain / closer);
  if (weights.size() > 0) price = std::max(price, penalty_decay * penalty_ * radius);
  penalty_ = price / radius;
  forecast.gain += price * closer;
  weights = price * factors;
  multipliers_ = unit * step.multipliers.cwiseProduct(factors);
}

void LocalModel::visit(StateVisitor& visitor, Index constraints) {
  visitor("bend", bend_);
  visitor("upwards", upwards_);
  visitor("penalty", penalty_);
  const Index count = visitor.count_of("weights", weights.size()) > 0 ? constraints : 0;
  if (count != weights.size()) weights = multipliers_ = Vector::Zero(count);
  visitor("weights", weights.data(), count);
  visitor("multipliers", multipliers_.data(), count);
  visitor("merit", forecast.merit);
  visitor("gain", forecast.gain);
  visitor("warp_power", forecast.warp.power);
  visitor("warp_shift", forecast.warp.shift);
}

}  // namespace natevo::detail::NATEVO_ISA
