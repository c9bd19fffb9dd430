#include "methods/base/linear_strategy.hpp"

#include "kernels/box.hpp"
#include "kernels/normal.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {

template <class Scalar>
LinearStrategy<Scalar>::LinearStrategy(const Setup& setup, bool mirror) : Base(setup, mirror) {
  // Beyond the cache, reading a number back costs as much as making it again.
  constexpr Index most_kept_bytes = Index{16} << 20U;
  const Index count = row_position(draws, d);
  if (count <= most_kept_bytes / Index{sizeof(Scalar)}) kept_.resize(count);
}

template <class Scalar>
void LinearStrategy<Scalar>::prepare(std::uint64_t generation) {
  stream_ = {this->seed, generation, samples_channel};
  // Many long rows are made by the first pass that needs them, which saves reading them back.
  filled_ = kept_.size() > 0 && (d < block_size<Scalar> || !beyond_cache(draws));
  if (!filled_) return;
  Blocks<Scalar>(kept_.size(), this->threads).spans(0.5, [&](Block span) {
    normal_range(stream_, span.first, span.size, kept_.data() + span.first);
  });
}

template <class Scalar>
auto LinearStrategy<Scalar>::draw(Index k, Block b, Tile<Scalar>& scratch) const -> Draw {
  const Index position = row_position(k, d) + b.first;
  scratch.resize(b.size);
  Scalar* const z = kept_.size() > 0 ? kept_.data() + position : scratch.data();
  if (!filled_) normal_range(stream_, position, b.size, z);
  return {z, b.size};
}

template <class Scalar>
void LinearStrategy<Scalar>::fetch_ahead(Index k, Block b) const {
  if (filled_ && beyond_cache(draws)) prefetch(kept_.data() + row_position(k, d) + b.first, b.size);
}

template <class Scalar>
void LinearStrategy<Scalar>::sample(Index first, Index count, void* out) {
  const Index pair = this->mirrored ? 1 : 0;
  const Index end = first + count;
  const auto write = [&](Index k, Block b) {
    const auto row = [&](Index i) { return static_cast<Scalar*>(out) + (i - first) * d + b.first; };
    const Index from = std::max(first, k << pair);
    const Index to = std::min(end, (k + 1) << pair);
    // The wait for memory then overlaps with making the draw.
    for (Index i = from; i < to && !filled_ && beyond_cache(count); ++i) prefetch(row(i), b.size);

    Tile<Scalar> noise;
    Tile<Scalar> shaped;
    const Scalar* y = shape(k, b, draw(k, b, noise), shaped);
    for (Index i = from; i < to; ++i) {
      place(this->box, b.first, b.size, &this->m[b.first], Scalar((i & pair) == 0 ? 1 : -1),
            &scale[b.first], y, row(i));
    }
  };

  blocks.spans(real(count), [&](Block span) {
    for (Index k = first >> pair; k << pair < end; ++k) {
      blocks.within(span, [&](Block b) { write(k, b); });
    }
  });
  if (count == this->lambda) filled_ = kept_.size() > 0;
}

template <class Scalar>
const Scalar* LinearStrategy<Scalar>::shape(Index /*k*/, Block /*b*/, const Draw& z,
                                            Tile<Scalar>& /*scratch*/) const {
  return z.data();
}

template <class Scalar>
void LinearStrategy<Scalar>::block_deviations(Block b, Tile<Scalar>& out) const {
  out = b(scale);
}

template <class Scalar>
void LinearStrategy<Scalar>::weighted_sums(Block b, const Vector& odd, const Vector& even,
                                           Tile<Scalar>& linear, Tile<Scalar>& squares) const {
  linear.setZero(b.size);
  squares.setZero(b.size);
  each_draw(b, [&](Index k, const Draw& z) {
    linear += static_cast<Scalar>(odd[k]) * z;
    squares += static_cast<Scalar>(even[k]) * z.square();
  });
}

template <class Scalar>
void LinearStrategy<Scalar>::project_draws(const Array<Scalar>& v, Vector& dots,
                                           Vector& squared_norms, const Vector* weights) const {
  dots.setZero(draws);
  squared_norms.setZero(draws);
  parallel_for(draws, threads_for(pass_cost() * real(d), this->threads), [&](Index k) {
    if (weights != nullptr && (*weights)[k] == 0) return;
    Tile<Scalar> scratch;
    double dot = 0;
    double squared_norm = 0;
    blocks.within({0, d}, [&](Block b) {
      const Draw z = draw(k, b, scratch);
      dot += (b(v) * z).sum();
      squared_norm += z.square().sum();
    });
    dots[k] = dot;
    squared_norms[k] = squared_norm;
  });
  if (weights == nullptr) filled_ = kept_.size() > 0;
}

template <class Scalar>
Array<Scalar> LinearStrategy<Scalar>::initial_normal(const Setup& setup) const {
  Array<Scalar> z(d);
  normal_range({setup.seed, setup.generation, initial_state_channel}, 0, d, z.data());
  return z;
}

template class LinearStrategy<double>;
template class LinearStrategy<float>;

}  // namespace natevo::detail::NATEVO_ISA
