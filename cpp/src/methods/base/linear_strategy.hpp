#pragma once

#include "methods/base/gaussian_strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A method whose cost per sample is linear in the dimension. Its draws are kept only up to a
/// fixed size. Otherwise each block is made again when it is needed, so memory stays O(d).
template <class Scalar>
class LinearStrategy : public GaussianStrategy<Scalar> {
 public:
  void prepare(std::uint64_t generation) override;
  void sample(Index first, Index count, void* out) override;

 protected:
  using Base = GaussianStrategy<Scalar>;
  using Base::blocks, Base::d, Base::draws, Base::scale;
  using Draw = Eigen::Map<const Array<Scalar>>;

  LinearStrategy(const Setup& setup, bool mirror);

  /// A block of y for draw k: `z` itself, unless the method shapes it, in `scratch`.
  virtual const Scalar* shape(Index k, Block b, const Draw& z, Tile<Scalar>& scratch) const;
  void block_deviations(Block b, Tile<Scalar>& out) const override;

  /// A block of draw k. It may live in `scratch`.
  Draw draw(Index k, Block b, Tile<Scalar>& scratch) const;

  /// A block of draw k.
  struct Term {
    Index k;
    Draw z;
  };

  /// Calls visit(terms...) with a block of each draw, in order. Several at a time read memory
  /// faster, and save loading and storing a sum for each.
  template <class Visit>
  void each_draw(Block b, const Visit& visit) const {
    Tile<Scalar> scratch[4];
    const auto term = [&](Index k) { return Term{k, draw(k, b, scratch[k % 4])}; };
    Index k = 0;
    for (; k + 4 <= draws; k += 4) visit(term(k), term(k + 1), term(k + 2), term(k + 3));
    for (; k < draws; ++k) visit(term(k));
  }

  /// linear = sum_k odd_k z_k and squares = sum_k even_k z_k .* z_k, on one block.
  void weighted_sums(Block b, const Vector& odd, const Vector& even, Tile<Scalar>& linear,
                     Tile<Scalar>& squares) const;

  /// v'z and |z|^2 for each draw; with `weights`, only for those whose weight is not 0.
  void project_draws(const Array<Scalar>& v, Vector& dots, Vector& squared_norms,
                     const Vector* weights = nullptr) const;

  /// A standard normal vector for the method's first state.
  Array<Scalar> initial_normal(const Setup& setup) const;

  /// The nanoseconds per coordinate of a pass over all draws, for Blocks.
  double pass_cost() const { return real(draws) / 2; }

 private:
  /// Whether that many rows are too large for the second cache.
  bool beyond_cache(Index rows) const { return rows * d * Index{sizeof(Scalar)} > 1 << 20; }

  Stream stream_;
  /// Room for all draws, or empty; and how many of this generation's it holds, from the first.
  mutable Array<Scalar> kept_;
  mutable Index filled_ = 0;
};

}  // namespace natevo::detail::NATEVO_ISA
