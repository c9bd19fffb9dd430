#include "methods/archive/orthogonal_draws.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/normal.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {

OrthogonalDraws::OrthogonalDraws(std::uint64_t seed, Index dimension, Index popsize)
    : seed_(seed),
      d(dimension),
      lambda(popsize),
      cycle_(lambda > 1 ? ceil_divide(std::min(d, most_shared_rows), lambda - 1) : 1),
      rows_(cycle_ * lambda, d) {}

void OrthogonalDraws::draw(std::uint64_t generation, Matrix& Z) {
  const auto phase = static_cast<Index>(generation % cycle_);
  if (first_ != generation - phase) {
    first_ = generation - phase;
    draw_cycle();
  }
  Z.row(0) = rows_.row(cycle_ * (lambda - 1) + phase);
  Z.bottomRows(lambda - 1) = rows_.middleRows(phase * (lambda - 1), lambda - 1);
}

// Gram-Schmidt. Each row keeps its length, so it is still standard normal.
void OrthogonalDraws::draw_cycle() {
  normal_rows({seed_, first_, samples_channel}, 0, rows_.rows(), d, rows_.data());
  const Vector zz = rows_.rowwise().squaredNorm();
  for (Index i = 0; i < rows_.rows(); ++i) {
    auto row = rows_.row(i);
    for (Index k = i - i % d; k < i; ++k) row -= row.dot(rows_.row(k)) / zz[k] * rows_.row(k);
    row *= std::sqrt(zz[i] / row.squaredNorm());
  }
}

}  // namespace natevo::detail::NATEVO_ISA
