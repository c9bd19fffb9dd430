#pragma once

#include "methods/base/blocks.hpp"
#include "natevo/kernels.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// What every built-in method has: x = m + scale .* y, where the method gives y its shape.
/// `scale` starts as sigma0, so a method never sees the units of the variables.
template <class Scalar>
class GaussianStrategy : public Strategy {
 public:
  Spread survey() override;
  void mean(Index first, Index count, double* out) const override;
  void deviations(Index first, Index count, double* out) const override;
  void stretch(Index first, Index count, double factor) override;
  void visit(StateVisitor& visitor) override;

 protected:
  GaussianStrategy(const Setup& setup, bool mirror);

  /// scale times the standard deviation of each coordinate of y.
  virtual void block_deviations(Block b, Tile<Scalar>& out) const = 0;

  /// Turns weights by sample into weights by draw: `odd` for terms that are odd in z, and `even`
  /// for those that are even. Without mirroring both are copies.
  void by_draw(const Vector& by_sample, Vector& odd, Vector& even) const;

  const Index d;
  const Index lambda;
  const bool mirrored;
  /// Independent normal vectors per generation.
  const Index draws;
  const int threads;
  const std::uint64_t seed;
  const Box<Scalar>* const box;
  const Blocks<Scalar> blocks;
  Array<Scalar> m;
  Array<Scalar> scale;

 private:
  Array<Scalar> resolution_;
};

/// w, the log-rank weights that sum to 1.
Vector rank_weights(Index lambda);

/// u = w - 1/lambda, the NES utilities that sum to 0.
Vector rank_utilities(Index lambda);

/// About the mean length of a standard normal vector.
double expected_length(Index d);

/// The learning rate of xNES.
double xnes_rate(Index d);

}  // namespace natevo::detail::NATEVO_ISA
