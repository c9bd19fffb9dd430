#include "methods/base/dense_strategy.hpp"

#include "kernels/box.hpp"
#include "kernels/normal.hpp"
#include "platform/memory.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {

DenseStrategy::DenseStrategy(const Setup& setup, bool mirror)
    : GaussianStrategy(setup, mirror), Bt(d, d), Z(draws, d), Y(draws, d) {
  prefer_huge_pages(Bt.data(), Bt.size() * sizeof(double));
  Bt.setIdentity();
}

void DenseStrategy::prepare(std::uint64_t generation) {
  normal_rows({seed, generation, samples_channel}, 0, draws, d, Z.data());
  multiply(Y, Z, Bt, 1, 0, threads);
}

void DenseStrategy::sample(Index first, Index count, void* out) {
  auto* row = static_cast<double*>(out);
  for (Index i = first; i < first + count; ++i, row += d) {
    const double length = mirrored && i % 2 == 1 ? -sigma : sigma;
    place(box, 0, d, m.data(), length, scale.data(), &Y(mirrored ? i / 2 : i, 0), row);
  }
}

void DenseStrategy::block_deviations(Block b, Tile<double>& out) const {
  const auto part = [&](Index i) {
    return Bt.row(i).segment(b.first, b.size).transpose().array().square();
  };
  const auto four = [&](Index i) { return (part(i) + part(i + 1)) + (part(i + 2) + part(i + 3)); };
  out.setZero(b.size);
  Index i = 0;
  // A matrix beyond the cache comes from memory faster with more rows at once.
  for (; d > block_size<double> && i + 8 <= d; i += 8) out += four(i) + four(i + 4);
  for (; i + 4 <= d; i += 4) out += four(i);
  for (; i < d; ++i) out += part(i);
  out = sigma * b(scale) * out.sqrt();
}

Matrix DenseStrategy::all_samples() const {
  Matrix all(lambda, d);
  for (Index i = 0; i < lambda; ++i) {
    all.row(i) = (mirrored && i % 2 == 1 ? -1.0 : 1.0) * Z.row(mirrored ? i / 2 : i);
  }
  return all;
}

void DenseStrategy::visit(StateVisitor& visitor) {
  GaussianStrategy::visit(visitor);
  visitor("sigma", sigma);
  visitor("factor", Bt.data(), Bt.size());
}

}  // namespace natevo::detail::NATEVO_ISA
