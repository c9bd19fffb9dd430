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
  Blocks<Scalar>(kept_.size(), this->threads).spans(0.5, [&](Block span) {
    normal_range(stream_, span.first, span.size, kept_.data() + span.first);
  });
}

template <class Scalar>
auto LinearStrategy<Scalar>::draw(Index k, Block b, Tile<Scalar>& scratch) const -> Draw {
  const Index position = row_position(k, d) + b.first;
  if (kept_.size() > 0) return {kept_.data() + position, b.size};
  scratch.resize(b.size);
  normal_range(stream_, position, b.size, scratch.data());
  return {scratch.data(), b.size};
}

template <class Scalar>
void LinearStrategy<Scalar>::sample(Index first, Index count, void* out) {
  const Index pair = this->mirrored ? 1 : 0;
  const Index end = first + count;
  blocks.spans(real(count), [&](Block span) {
    Tile<Scalar> noise;
    Tile<Scalar> shaped;
    for (Index k = first >> pair; k << pair < end; ++k) {
      blocks.within(span, [&](Block b) {
        const Scalar* y = shape(k, b, draw(k, b, noise), shaped);
        for (Index i = std::max(first, k << pair); i < std::min(end, (k + 1) << pair); ++i) {
          place(this->box, b.first, b.size, &this->m[b.first], Scalar((i & pair) == 0 ? 1 : -1),
                &scale[b.first], y, static_cast<Scalar*>(out) + (i - first) * d + b.first);
        }
      });
    }
  });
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
  Tile<Scalar> scratch;
  linear.setZero(b.size);
  squares.setZero(b.size);
  for (Index k = 0; k < draws; ++k) {
    const Draw z = draw(k, b, scratch);
    linear += static_cast<Scalar>(odd[k]) * z;
    squares += static_cast<Scalar>(even[k]) * z.square();
  }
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
