#include "methods/base/linear_strategy.hpp"

#include "kernels/box.hpp"
#include "kernels/normal.hpp"
#include "platform/memory.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {

template <class Scalar>
LinearStrategy<Scalar>::LinearStrategy(const Setup& setup, bool mirror) : Base(setup, mirror) {
  // With AVX2, making a number again costs four times as much as reading it back from memory.
  constexpr Index most_kept_bytes = Index{128} << 20U;
  const Index count = row_position(draws, d);
  if (count <= most_kept_bytes / Index{sizeof(Scalar)}) kept_.resize(count);
  prefer_huge_pages(kept_.data(), kept_.size() * sizeof(Scalar));
}

template <class Scalar>
void LinearStrategy<Scalar>::prepare(std::uint64_t generation) {
  stream_ = {this->seed, generation, samples_channel};
  // Many long rows are made by the first pass that needs them, which saves reading them back.
  filled_ = 0;
  if (kept_.size() == 0 || (d >= block_size<Scalar> && beyond_cache(draws))) return;
  filled_ = draws;
  Blocks<Scalar>(kept_.size(), this->threads).spans(0.5, [&](Block span) {
    normal_range(stream_, span.first, span.size, kept_.data() + span.first);
  });
}

template <class Scalar>
auto LinearStrategy<Scalar>::draw(Index k, Block b, Tile<Scalar>& scratch) const -> Draw {
  const Index position = row_position(k, d) + b.first;
  scratch.resize(b.size);
  Scalar* const z = kept_.size() > 0 ? kept_.data() + position : scratch.data();
  if (k >= filled_) normal_range(stream_, position, b.size, z);
  return {z, b.size};
}

template <class Scalar>
void LinearStrategy<Scalar>::sample(Index first, Index count, void* out) {
  const Index pair = this->mirrored ? 1 : 0;
  const Index end = first + count;
  // Memory keeps up best if each row gets a short piece in turn, asked for before it is made.
  const bool distant = beyond_cache(count);
  const auto write = [&](Index k, Block b) {
    const auto row = [&](Index i) { return static_cast<Scalar*>(out) + (i - first) * d + b.first; };
    const Index from = std::max(first, k << pair);
    const Index to = std::min(end, (k + 1) << pair);
    for (Index i = from; i < to && distant; ++i) prefetch(row(i), b.size);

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
      const Index piece = block_size<Scalar> / (k < filled_ ? 8 : 2 << pair);
      blocks.within(span, [&](Block b) { write(k, b); }, distant ? piece : block_size<Scalar>);
    }
  });
  if (kept_.size() > 0 && count > 0 && first >> pair <= filled_)
    filled_ = std::max(filled_, (end + pair) >> pair);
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
  each_draw(b, [&](const auto&... t) {
    linear = (linear + ... + (static_cast<Scalar>(odd[t.k]) * t.z));
    squares = (squares + ... + (static_cast<Scalar>(even[t.k]) * t.z.square()));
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
  if (weights == nullptr && kept_.size() > 0) filled_ = draws;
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
