#pragma once

#include <cstdint>

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Standard normal vectors that are orthogonal in blocks of d, so that no direction is left out by
/// chance. A small population takes several generations to use a block. The first row of each
/// generation often gives way to the Newton point, so those rows come last in the order of blocks.
class OrthogonalDraws {
 public:
  OrthogonalDraws(std::uint64_t seed, Index dimension, Index popsize);

  /// Depends on the seed and the generation alone.
  void draw(std::uint64_t generation, Matrix& Z);

 private:
  /// A whole block costs d^3 at once, and among many variables few directions repeat by chance.
  static constexpr Index most_shared_rows = 160;

  void draw_cycle();

  std::uint64_t seed_;
  Index d, lambda;
  /// The generations per cycle, and the first one of the cycle in `rows_`.
  Index cycle_;
  std::uint64_t first_ = UINT64_MAX;
  Matrix rows_;
};

}  // namespace natevo::detail::NATEVO_ISA
