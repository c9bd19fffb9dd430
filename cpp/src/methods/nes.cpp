// NES with a sampled Fisher matrix (Wierstra et al., 2008 and 2014). B is the Cholesky factor L.
//
// The step is found in local coordinates, m + L delta and L (I + T) with T lower triangular. They
// are linear in (m, L), so without damping the step is exactly the textbook one. The scores there
// are z, z_i z_j and z_i^2 - 1, and the true Fisher matrix is diagonal (1, 1 and 2), so damping by
// a multiple of it does not depend on the units or the orientation of the variables.
#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "kernels/moments.hpp"
#include "methods/base/dense_strategy.hpp"
#include "methods/methods.hpp"
#include "shared/sampled.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr Index parameter_count(Index d) { return d + d * (d + 1) / 2; }

class Nes final : public DenseStrategy {
 public:
  Nes(const NES& settings, const Setup& setup)
      : DenseStrategy(setup, settings.mirrored),
        shaping(settings.shaping),
        baseline(settings.baseline),
        P(parameter_count(d)),
        step(sampled_step(settings, P, lambda)),
        by_rank(rank_weights(lambda)),
        a(lambda),
        Tt(d, d) {}

  bool update(const Ranking& ranking) override {
    sampled_utilities(ranking, shaping, baseline, by_rank.data(), a.data());
    a /= real(lambda);
    if (mirrored) both_signs = all_samples();
    const Matrix& samples = mirrored ? both_signs : Z;
    if (!(lambda < P ? solve_dual(samples) : solve_primal(samples))) return false;

    const double length =
        std::sqrt(delta.squaredNorm() + Tt.squaredNorm() + Tt.diagonal().squaredNorm());
    const double eta = std::min(step.learning_rate, step.max_step / length);
    move_mean(eta * (Bt.transpose() * delta));
    previous = Bt;
    multiply(Bt, Tt, previous, eta, 1, threads);
    return true;
  }

 private:
  /// delta and the upper triangle of Tt become the sum of the scores, weighted by `c`.
  void accumulate_scores(const Matrix& samples, const Vector& c) {
    delta.noalias() = samples.transpose() * c;
    weighted = c.asDiagonal() * samples;
    multiply_upper(Tt, samples.transpose(), weighted, 1, 0, threads);
    Tt.diagonal().array() -= c.sum();
    Tt.triangularView<Eigen::StrictlyLower>().setZero();
  }

  /// The P x P system, ordered as FourthMoments orders its monomials: row i of Tt, then delta_i.
  bool solve_primal(const Matrix& samples) {
    moments.compute(samples, F, first_moments);
    accumulate_scores(samples, a);
    g.resize(P);
    Vector true_mean = Vector::Zero(P);
    for (Index i = 0, at = 0; i < d; at += d - i + 1, ++i) {
      g.segment(at, d - i) = Tt.row(i).tail(d - i);
      g[at + d - i] = delta[i];
      true_mean[at] = 1;
    }
    // From moments about 0 to moments about the samples' own mean, or else the true one.
    const Vector& centre = baseline ? first_moments : true_mean;
    const Vector offset = first_moments - centre;
    for (Index i = 0; i < P; ++i) {
      F.row(i).tail(P - i) -=
          centre[i] * first_moments.tail(P - i) + offset[i] * centre.tail(P - i);
      F(i, i) += step.damping * (1 + true_mean[i]);
    }
    if (!solve(F.data(), P, g.data())) return false;
    for (Index i = 0, at = 0; i < d; at += d - i + 1, ++i) {
      Tt.row(i).tail(d - i) = g.segment(at, d - i);
      delta[i] = g[at + d - i];
    }
    return true;
  }

  /// The lambda x lambda system. The inner product of two samples' scores follows from z_i'z_j.
  bool solve_dual(const Matrix& samples) {
    F.resize(lambda, lambda);
    previous = samples.transpose();
    multiply(F, samples, previous, 1, 0, threads);
    const Eigen::Array<double, 1, Eigen::Dynamic> half = (F.diagonal().array() - real(d) / 2) / 2;
    for (Index i = 0; i < lambda; ++i) {
      auto row = F.row(i).array();
      row = (row * (1 + row / 2) - half - half[i]) * (1 / real(lambda));
    }
    if (baseline) {
      Vector means = F.rowwise().mean();
      means.array() -= means.mean() / 2;
      for (Index i = 0; i < lambda; ++i) F.row(i).array() -= means.transpose().array() + means[i];
    }
    F.diagonal().array() += step.damping;
    g = a;
    if (!solve(F.data(), lambda, g.data())) return false;
    accumulate_scores(samples, g);
    Tt.diagonal() /= 2;
    return true;
  }

  Shaping shaping;
  bool baseline;
  Index P;
  SampledStep step;
  Vector by_rank, a, g, delta, first_moments;
  Matrix Tt, F, both_signs, weighted, previous;
  FourthMoments moments;
};

}  // namespace

Plan plan(const NES& settings, Index d) {
  const Index P = parameter_count(d);
  // Without damping, only a population that spans all parameters makes F regular.
  const bool undamped = settings.damping.value_or(1) == 0;
  return {.create = create<Nes, NES>,
          .footprint =
              [](double n, double lambda) {
                return 3 * n * n + 5 * lambda * n + 1.5 * square(std::min(n * (n + 3) / 2, lambda));
              },
          .popsize = undamped ? std::max(Index{100}, 3 * P) : sampled_popsize(P),
          .least_popsize = undamped ? (settings.mirrored ? 2 : 1) * (P + 1) : 2,
          .mirrored = settings.mirrored};
}

}  // namespace natevo::detail::NATEVO_ISA
