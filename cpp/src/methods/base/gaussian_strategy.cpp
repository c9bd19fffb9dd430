#include "methods/base/gaussian_strategy.hpp"

#include <cmath>
#include <limits>

namespace natevo::detail::NATEVO_ISA {

template <class Scalar>
GaussianStrategy<Scalar>::GaussianStrategy(const Setup& setup, bool mirror)
    : d(setup.dimension),
      lambda(setup.popsize),
      mirrored(mirror),
      draws(mirror ? lambda / 2 : lambda),
      threads(setup.threads),
      seed(setup.seed),
      box(static_cast<const Box<Scalar>*>(setup.box)),
      blocks(d, threads),
      m(d),
      scale(d),
      resolution_(d) {
  for (Index j = 0; j < d; ++j) {
    const Coordinate start = setup.start->at(j);
    m[j] = static_cast<Scalar>(start.mean);
    scale[j] = static_cast<Scalar>(start.sigma);
    resolution_[j] = static_cast<Scalar>(start.resolution);
  }
}

template <class Scalar>
Spread GaussianStrategy<Scalar>::survey() {
  constexpr auto narrowest = static_cast<Scalar>(Limits<Scalar>::narrowest);
  constexpr auto rounding = static_cast<Scalar>(Limits<Scalar>::rounding);
  const auto all = blocks.reduce(
      1,
      [&](Block b) {
        Tile<Scalar> sd;
        block_deviations(b, sd);
        // The folded landscape repeats, and a search much wider than the box would only widen.
        // A period is at least twice the box, so this allows about a third of it.
        const auto excess = [&] {
          return sd * Eigen::Map<const Array<Scalar>>(box->frequency + b.first, b.size) * 6;
        };
        if (box != nullptr && excess().maxCoeff() > 1) {
          const Tile<Scalar> cut = excess().max(Scalar{1});
          b(scale) /= cut;
          sd /= cut;
        }
        if (sd.minCoeff() < narrowest) {
          b(scale) *= (narrowest / sd).max(Scalar{1});
          sd = sd.max(narrowest);
        }
        // Eigen 3.4.1 cannot compile max() of a segment.
        const auto finest = (rounding * b(m).abs()).cwiseMax(b(resolution_));
        // Sums carry NaN along, which a maximum need not.
        return totals(sd.sum(), (sd / finest).maxCoeff(), (b(m).abs() + sd).sum());
      },
      [](const auto& a, const auto& b) {
        return totals(a[0] + b[0], std::max(a[1], b[1]), a[2] + b[2]);
      });
  return {.average = all[0] / real(d), .width_in_resolutions = all[1], .extent = all[2]};
}

template <class Scalar>
void GaussianStrategy<Scalar>::mean(Index first, Index count, double* out) const {
  VectorMap(out, count).array() = m.segment(first, count).template cast<double>();
}

template <class Scalar>
void GaussianStrategy<Scalar>::deviations(Index first, Index count, double* out) const {
  blocks.within({first, count}, [&](Block b) {
    Tile<Scalar> sd;
    block_deviations(b, sd);
    VectorMap(out + (b.first - first), b.size).array() = sd.template cast<double>();
  });
}

template <class Scalar>
void GaussianStrategy<Scalar>::stretch(Index first, Index count, double factor) {
  scale.segment(first, count) *= static_cast<Scalar>(factor);
}

template <class Scalar>
void GaussianStrategy<Scalar>::visit(StateVisitor& visitor) {
  visitor("mean", m.data(), d);
  visitor("scale", scale.data(), d);
}

template <class Scalar>
void GaussianStrategy<Scalar>::by_draw(const Vector& by_sample, Vector& odd, Vector& even) const {
  odd.resize(draws);
  even.resize(draws);
  for (Index k = 0; k < draws; ++k) {
    const double plus = by_sample[mirrored ? 2 * k : k];
    const double minus = mirrored ? by_sample[2 * k + 1] : 0.0;
    odd[k] = plus - minus;
    even[k] = plus + minus;
  }
}

template class GaussianStrategy<double>;
template class GaussianStrategy<float>;

Vector rank_weights(Index lambda) {
  Vector w(lambda);
  log_rank_weights(lambda, w.data());
  return w;
}

Vector rank_utilities(Index lambda) { return rank_weights(lambda).array() - 1 / real(lambda); }

double expected_length(Index d) {
  return std::sqrt(real(d)) * (1 - 1 / (4 * real(d)) + 1 / (21 * square(real(d))));
}

double xnes_rate(Index d) { return 0.6 * (3 + std::log(real(d))) / (real(d) * std::sqrt(real(d))); }

}  // namespace natevo::detail::NATEVO_ISA
