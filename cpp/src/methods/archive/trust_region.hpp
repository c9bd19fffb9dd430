#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The minimiser of g'z + sum(h .* z .* z) / 2 in the ball of that radius, to within 2% of it.
Vector trust_region_step(const Vector& g, const Vector& h, double radius);

}  // namespace natevo::detail::NATEVO_ISA
