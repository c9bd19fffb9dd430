#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Asks that low <= normals z <= high. There may be no rows.
struct Walls {
  Matrix normals;
  Array<double> low, high;
};

/// About the minimiser of g'z + sum(h .* z .* z) / 2, for h >= 0, within the radius and the walls.
Vector trust_region_step(const Vector& g, const Vector& h, double radius, const Walls& walls);

}  // namespace natevo::detail::NATEVO_ISA
