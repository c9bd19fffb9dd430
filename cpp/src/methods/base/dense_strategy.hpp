#pragma once

#include "kernels/product.hpp"
#include "methods/base/gaussian_strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A method with a full covariance: y = sigma B z. Samples are rows, so it keeps Bt = B'.
class DenseStrategy : public GaussianStrategy<double> {
 public:
  void prepare(std::uint64_t generation) override;
  void sample(Index first, Index count, void* out) override;
  void visit(StateVisitor& visitor) override;

 protected:
  DenseStrategy(const Setup& setup, bool mirror);

  void block_deviations(Block b, Tile<double>& out) const override;

  /// m += scale .* sigma y.
  void move_mean(const Vector& y) { m += sigma * scale * y.array(); }

  /// The normal vectors of the generation, one row for each sample.
  Matrix all_samples() const;

  double sigma = 1;
  Matrix Bt;
  /// One row per draw: z, and B z.
  Matrix Z, Y;
};

}  // namespace natevo::detail::NATEVO_ISA
