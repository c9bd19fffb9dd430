// Rank-one NES (Sun, Gomez, Schaul, Schmidhuber, 2011): y = z + t v, with one more normal number t.
#include <algorithm>
#include <cmath>

#include "kernels/normal.hpp"
#include "methods/base/linear_strategy.hpp"
#include "methods/methods.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Scalar>
class R1nes final : public LinearStrategy<Scalar> {
  using Base = LinearStrategy<Scalar>;
  using Base::blocks, Base::d, Base::draws, Base::lambda, Base::m, Base::scale;
  using typename Base::Draw;

 public:
  R1nes(const R1NES& settings, const Setup& setup)
      : Base(setup, settings.mirrored),
        eta(settings.learning_rate.value_or(0.1)),
        by_rank(rank_weights(lambda)),
        w(lambda),
        t(draws),
        v(this->initial_normal(setup)),
        sum_kz(d) {
    v /= v.matrix().norm();
  }

  void prepare(std::uint64_t generation) override {
    Base::prepare(generation);
    normal_range({this->seed, generation, method_channel}, 0, draws, t.data());
  }

  bool update(const Ranking& ranking) override {
    ranking.assign(by_rank.data(), w.data());
    this->by_draw(w, odd, even);
    this->project_draws(v, vz, zz, &even);
    const double r2 = blocks.sum(1, [&](Block b) { return totals(b(v).square().sum()); })[0];
    const double r = std::sqrt(r2);
    const double n = real(d) - 1;
    k = vz.array() / r + r * t;
    const double k2 = (even.array() * k.square()).sum();
    const double y2 = (even.array() * (zz.array() + 2 * t * vz.array() + r2 * t.square())).sum();
    const double g_a = (y2 - k2 - n) / (2 * n);

    // g_v = g_c v + r g_e, where r^2 g_e is the part of sum(w k z) across v.
    const double g_c = (((r2 + 1 - n) * k2 - (r2 + 1) * y2) / (2 * n) + k2) / r2;
    const double along = (even.array() * k * vz.array()).sum() / r2;
    const auto mean_t = static_cast<Scalar>((odd.array() * t).sum());
    const auto growth = static_cast<Scalar>(std::exp(eta * g_a));
    const double g_e2 = blocks.sum(this->pass_cost(), [&](Block b) {
      Tile<Scalar> scratch;
      Tile<Scalar> g_m = mean_t * b(v);
      Tile<Scalar> across = static_cast<Scalar>(-along) * b(v);
      for (Index i = 0; i < draws; ++i) {
        if (even[i] == 0) continue;
        const Draw z = this->draw(i, b, scratch);
        g_m += static_cast<Scalar>(odd[i]) * z;
        across += static_cast<Scalar>(even[i] * k[i]) * z;
      }
      b(m) += b(scale) * g_m;
      b(scale) *= growth;
      b(sum_kz) = across;
      return totals(across.square().sum());
    })[0] / square(r2);

    // A growing v steps straight; a shrinking one steps in length and direction, to stay off 0.
    const double eps = std::min(eta, 2 / std::sqrt(square(g_c) + g_e2));
    const double shrunk =
        std::max(std::exp(eps * g_c), least_length / r) / std::sqrt(1 + square(eps) * g_e2);
    const auto keep = static_cast<Scalar>(g_c > 0 ? 1 + eps * g_c : shrunk);
    const auto turn = static_cast<Scalar>((g_c > 0 ? 1 : shrunk) * eps / r);
    blocks.each(1, [&](Block b) { b(v) = keep * b(v) + turn * b(sum_kz); });
    return true;
  }

  void visit(StateVisitor& visitor) override {
    Base::visit(visitor);
    visitor("axis", v.data(), d);
  }

 private:
  /// A shorter v has no effect on the samples, and its gradient would overflow.
  static constexpr double least_length = 1e-4;

  const Scalar* shape(Index i, Block b, const Draw& z, Tile<Scalar>& y) const override {
    y = z + static_cast<Scalar>(t[i]) * b(v);
    return y.data();
  }

  void block_deviations(Block b, Tile<Scalar>& out) const override {
    out = b(scale) * (1 + b(v).square()).sqrt();
  }

  double eta;
  Vector by_rank, w, odd, even, vz, zz;
  Array<double> t, k;
  Array<Scalar> v, sum_kz;
};

}  // namespace

Plan plan(const R1NES& settings, Index d) {
  return {
      .create = create<R1nes, R1NES>,
      .footprint = [](double dimension, double /*popsize*/) { return 5 * dimension; },
      .popsize = std::max(std::max(Index{5}, d / 5), static_cast<Index>(4 * std::log2(real(d)))),
      .least_dimension = 2,
      .mirrored = settings.mirrored,
      .linear = true};
}

}  // namespace natevo::detail::NATEVO_ISA
