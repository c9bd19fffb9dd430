#include "methods/archive/model_step.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "methods/archive/algebra.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr int most_iterations = 8;
/// The rest of the ball is left for lowering the value.
constexpr double restoring_radius = 0.8;
/// The descent ends once an iteration adds less than this share to its gain.
constexpr double least_gain = 1e-3;

}  // namespace

Vector Goal::excess(const Vector& y) const {
  const auto c = y.tail(low.size());
  return c - c.cwiseMax(low).cwiseMin(high);
}

void ModelStep::find(const Surrogate& model, const Vector& origin, const Goal& goal,
                     const Fence& fence) {
  model_ = &model;
  origin_ = &origin;
  fence_ = &fence;
  z.setZero(fence.normals.cols());
  y = origin;
  multipliers.setZero(goal.low.size());
  restore(goal);
  Goal relaxed = goal;
  const Vector excess = goal.excess(y);
  for (Index k = 0; k < excess.size(); ++k) {
    const bool equality = goal.low[k] == goal.high[k];
    if (equality || excess[k] < 0) relaxed.low[k] += excess[k];
    if (equality || excess[k] > 0) relaxed.high[k] += excess[k];
  }
  descend(relaxed);
}

void ModelStep::begin(const Goal& goal) {
  const Index walls = fence_->low.size();
  program_.reset(z.size(), goal.low.size() + walls);
  program_.A.bottomRows(walls) = fence_->normals;
  program_.low.tail(walls) = fence_->low;
  program_.high.tail(walls) = fence_->high;
}

void ModelStep::limit(const Goal& goal, const Vector& at, const Vector& outputs) {
  const Index m = goal.low.size();
  const Vector shift = program_.A.topRows(m) * at - outputs.tail(m);
  program_.low.head(m) = goal.low + shift;
  program_.high.head(m) = goal.high + shift;
}

template <class Merit>
double ModelStep::advance(const Goal& goal, double radius, const Merit& merit) {
  const double before = merit(y);
  const Vector direction = program_.z - z;
  Vector point;
  Vector outputs;
  const auto better = [&] {
    outputs = *origin_ + model_->change(point);
    return point.norm() < 1.1 * radius && merit(outputs) < before;
  };
  for (int cuts = 0; cuts < 6; ++cuts) {
    point = z + std::pow(0.4, cuts) * direction;
    bool found = better();
    if (!found && cuts == 0 && goal.low.size() > 0) {
      // A good step along a curved boundary leaves it, and has to be brought back to be seen as
      // good.
      limit(goal, point, outputs);
      program_.solve_again();
      point = program_.z;
      found = better();
    }
    if (found) {
      z = point;
      y = outputs;
      return before - merit(y);
    }
  }
  return 0;
}

void ModelStep::restore(const Goal& goal) {
  const Index m = goal.low.size();
  const double radius = restoring_radius;
  const auto violation = [&](const Vector& outputs) { return goal.excess(outputs).norm(); };
  const double first = violation(y);
  if (!(first > 0)) return;
  begin(goal);
  program_.softness.head(m).setOnes();
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    program_.A.topRows(m) = model_->jacobian(z).bottomRows(m);
    limit(goal, z, y);
    if (!program_.solve(radius)) break;
    const double gain = advance(goal, radius, violation);
    if (gain <= 0.01 * std::min(violation(y), first - violation(y)) || violation(y) < 1e-9 * first)
      break;
  }
}

void ModelStep::descend(const Goal& goal) {
  const Index m = goal.low.size();
  const Index r = goal.residuals;
  begin(goal);
  Vector weights(y.size());
  double penalty = 0;
  double total = 0;
  const auto merit = [&](const Vector& outputs) {
    return goal.value(outputs) + (m > 0 ? penalty * goal.excess(outputs).norm() : 0);
  };
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const Matrix J = model_->jacobian(z);
    Matrix& H = program_.H;
    weights[0] = 1;
    weights.head(r) = 2 * y.head(r);
    const Vector g = J.topRows(goal.objectives()).transpose() * weights.head(goal.objectives());
    weights.tail(m) = multipliers;
    H = model_->hessian(weights, z);
    if (r > 0) multiply(H, J.topRows(r).transpose(), J.topRows(r), 2, 1);
    if (iteration == 0) slope = g.norm();
    if (iteration == 0 || (iteration == 1 && m > 0)) curvature = H;
    program_.A.topRows(m) = J.bottomRows(m);
    // Only the curvature along the active rows has to be positive.
    if (!program_.multipliers.isZero(0) && !cholesky({Matrix(H).data(), H.rows(), H.rows()})) {
      const Vector active =
          (program_.multipliers.array() != 0)
              .select(3 * H.norm() / (program_.A.rowwise().squaredNorm().array() + 1e-300), 0);
      const Matrix weighted = active.asDiagonal() * program_.A;
      multiply(H, program_.A.transpose(), weighted, 1, 1);
    }
    program_.g = g - H * z;
    limit(goal, z, y);
    if (!program_.solve(1)) break;
    const Vector found = program_.multipliers.head(m);
    penalty = std::max(penalty, 2 * found.norm());
    const double gain = advance(goal, 1, merit);
    if (gain > 0 || iteration == 0) multipliers = found;
    total += gain;
    const bool feasible = m == 0 || goal.excess(y).norm() <= 1e-6 * z.norm();
    if (gain == 0 && (iteration > 0 || m == 0)) break;
    // A sum of squares that is on its way to 0 deserves every digit.
    const double yardstick = r > 0 ? std::min(total, goal.value(y)) : total;
    if (iteration > 0 && feasible && gain <= least_gain * yardstick) break;
  }
}

}  // namespace natevo::detail::NATEVO_ISA
