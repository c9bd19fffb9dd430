// The search runs on an unbounded y, and the objective sees x = fold(y). Inside the box x = y.
// Around each bound the graph is a parabola that touches it, so an optimum on a bound becomes a
// smooth minimum; beyond that, the box repeats in mirror image.
#pragma once

#include "kernels/eigen.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// out = fold(mean + length * scale .* y), for `count` coordinates from `first`. `box` may be null.
template <class Scalar>
void place(const Box<Scalar>* box, Index first, Index count, const Scalar* mean, Scalar length,
           const Scalar* scale, const Scalar* y, Scalar* out);

/// Folds `count` coordinates from `first`, in place.
template <class Scalar>
void fold(const Box<Scalar>& box, Index first, Index count, Scalar* values);

}  // namespace natevo::detail::NATEVO_ISA
