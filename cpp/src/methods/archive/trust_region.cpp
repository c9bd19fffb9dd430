#include "methods/archive/trust_region.hpp"

#include <algorithm>

namespace natevo::detail::NATEVO_ISA {

// Newton's method on the secular equation 1/|step| = 1/radius (Moré and Sorensen, 1983). It starts
// with too little damping, and from that side it converges without overshooting.
Vector trust_region_step(const Vector& g, const Vector& h, double radius) {
  const double size = h.cwiseAbs().maxCoeff() + g.norm();
  if (!(size > 0)) return Vector::Zero(g.size());
  double damping = std::max(0.0, -h.minCoeff()) + 1e-12 * size;
  Vector step;
  for (int iteration = 0; iteration < 30; ++iteration) {
    step = -g.array() / (h.array() + damping);
    const double length = step.norm();
    if (length <= 1.02 * radius) break;
    damping += (length / radius - 1) * square(length) /
               (step.array().square() / (h.array() + damping)).sum();
  }
  return step;
}

}  // namespace natevo::detail::NATEVO_ISA
