// Separable NES (Schaul, Glasmachers, Schmidhuber, 2011). The standard deviations are `scale`.
#include <cmath>

#include "methods/base/linear_strategy.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Scalar>
class Snes final : public LinearStrategy<Scalar> {
  using Base = LinearStrategy<Scalar>;
  using Base::blocks, Base::d, Base::lambda, Base::m, Base::scale;

 public:
  Snes(const SNES& settings, const Setup& setup)
      : Base(setup, settings.mirrored),
        eta_s(settings.learning_rate.value_or((3 + std::log(real(d))) / (5 * std::sqrt(real(d))))),
        by_rank(rank_utilities(lambda)),
        u(lambda) {}

  bool update(const Ranking& ranking) override {
    ranking.assign(by_rank.data(), u.data());
    this->by_draw(u, odd, even);
    blocks.each(this->pass_cost(), [&](Block b) {
      // The utilities sum to 0, so sum u (z^2 - 1) = sum u z^2.
      Tile<Scalar> g_m;
      Tile<Scalar> g_s;
      this->weighted_sums(b, odd, even, g_m, g_s);
      b(m) += b(scale) * g_m;
      b(scale) *= (static_cast<Scalar>(eta_s / 2) * g_s).exp();
    });
    return true;
  }

 private:
  double eta_s;
  Vector by_rank, u, odd, even;
};

}  // namespace

Plan plan(const SNES& settings, Index d) {
  return {.create = create<Snes, SNES>,
          .footprint = [](double dimension, double /*popsize*/) { return 3 * dimension; },
          .popsize = default_popsize(d),
          .mirrored = settings.mirrored,
          .linear = true};
}

}  // namespace natevo::detail::NATEVO_ISA
