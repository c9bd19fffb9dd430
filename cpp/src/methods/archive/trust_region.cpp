#include "methods/archive/trust_region.hpp"

#include <algorithm>

namespace natevo::detail::NATEVO_ISA {
namespace {

/// The least damping with which the step is at most 2% too long: Newton's method on
/// 1/|step| = 1/radius, which converges from below without overshooting (Moré and Sorensen, 1983).
double damping_for(const Vector& g, const Vector& h, double radius) {
  double damping = 1e-12 * (h.maxCoeff() + g.norm());
  for (int iteration = 0; iteration < 30; ++iteration) {
    const auto squares = (g.array() / (h.array() + damping)).square();
    const double length = std::sqrt(squares.sum());
    if (!(length > 1.02 * radius)) break;
    damping += (length / radius - 1) * square(length) / (squares / (h.array() + damping)).sum();
  }
  return damping;
}

/// Moves z to the nearest point within the walls, in the metric diag(1 / softness), by Hildreth's
/// method: each wall in turn pushes as hard as it has to.
void push_inside(Vector& z, const Vector& softness, const Walls& walls) {
  Vector push = Vector::Zero(walls.normals.rows());
  for (int sweep = 0; sweep < 50; ++sweep) {
    bool moved = false;
    for (Index j = 0; j < push.size(); ++j) {
      const auto normal = walls.normals.row(j).transpose();
      const double at = normal.dot(z);
      if (push[j] == 0 && at >= walls.low[j] && at <= walls.high[j]) continue;
      const double give = normal.cwiseAbs2().dot(softness);
      const double unpushed = at - give * push[j];
      const double wanted =
          (std::min(std::max(unpushed, walls.low[j]), walls.high[j]) - unpushed) / give;
      z += (wanted - push[j]) * softness.cwiseProduct(normal);
      moved = moved || std::abs(wanted - push[j]) > 1e-6 * std::abs(wanted);
      push[j] = wanted;
    }
    if (!moved) break;
  }
}

}  // namespace

Vector trust_region_step(const Vector& g, const Vector& h, double radius, const Walls& walls) {
  const Vector softness = (h.array() + damping_for(g, h, radius)).inverse();
  Vector z = -g.cwiseProduct(softness);
  push_inside(z, softness, walls);
  return z;
}

}  // namespace natevo::detail::NATEVO_ISA
