// CR-FM-NES (Nomura, Ono, 2022): C = sigma^2 D (I + v v') D. Here `scale` is sigma D, and p_c is
// kept divided by D. The update is linear in the samples' terms, so those are summed first.
#pragma once

#include <algorithm>
#include <cmath>

#include "methods/base/distance_weights.hpp"
#include "methods/base/linear_strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

inline constexpr auto sum_and_max = [](const auto& a, const auto& b) {
  return totals(a[0] + b[0], std::max(a[1], b[1]));
};

template <class Scalar>
class Crfmnes : public LinearStrategy<Scalar> {
 protected:
  using Base = LinearStrategy<Scalar>;
  using Base::blocks, Base::d, Base::draws, Base::lambda, Base::m, Base::scale;
  using typename Base::Draw;
  using Phase = DistanceWeights::Phase;

 public:
  Crfmnes(const CRFMNES& /*settings*/, const Setup& setup)
      : Base(setup, true),
        dx(d, lambda),
        log_d(std::log(real(d))),
        v(this->initial_normal(setup) / scalar(std::sqrt(real(d)))),
        p_s(Array<Scalar>::Zero(d)),
        p_c(Array<Scalar>::Zero(d)),
        next_p_s(d),
        G(d),
        T(d),
        S(d) {}

  void prepare(std::uint64_t generation) override {
    Base::prepare(generation);
    const auto sizes = blocks.reduce(
        1, [&](Block b) { return totals(b(v).square().sum(), b(v).square().maxCoeff()); },
        sum_and_max);
    r = sizes[0];
    max_q = sizes[1] / r;
    R = 1 + r;
    // y = z + c (v'z) v.
    c = 1 / (std::sqrt(R) + 1);
    this->project_draws(v, vz, zz);
  }

  bool update(const Ranking& ranking) override {
    dx.rank(ranking, zz);
    this->by_draw(dx.u, u_odd, even);
    // The weights depend on the new path, which takes a pass over the draws to find. The phase
    // seldom changes, so that pass also makes the other sums for the phase of last time.
    const Phase phase = dx.phase(sum_draws(last_phase));
    if ((phase == Phase::moving) != (last_phase == Phase::moving)) sum_draws(phase);
    last_phase = phase;
    p_s.swap(next_p_s);

    const auto mean_v = scalar(c * odd.dot(vz));
    const double vp = blocks.sum(1, [&](Block b) {
      const Tile<Scalar> step = b(G) + mean_v * b(v);
      b(p_c) = scalar(dx.shape_decay) * b(p_c) + scalar(dx.shape_gain) * step;
      b(m) += b(scale) * step;
      return totals((b(v) * b(p_c)).sum());
    })[0];

    const double shorten = 1 / std::max(1.0, natural_gradient(vp));
    const auto after = blocks.sum(2, [&](Block b) {
      b(v) += scalar(shorten / std::sqrt(r)) * b(T);
      b(S) = 1 + scalar(shorten) * b(S);
      return totals(b(S).log().sum(), b(v).square().sum());
    });
    const double log_R = std::log1p(after[1]);
    const double log_norm = (after[0] + (log_R - normalised_log_R) / 2) / real(d);
    normalised_log_R = log_R;
    const auto norm = scalar(std::exp(-log_norm));
    const auto growth = scalar(std::exp(dx.step_size_rate(phase) / 2 * even.dot(zz) / real(d)));
    blocks.each(1, [&](Block b) {
      b(scale) *= growth * norm * b(S);
      b(p_c) /= norm * b(S);
    });
    return true;
  }

  void visit(StateVisitor& visitor) override {
    Base::visit(visitor);
    visitor("axis", v.data(), d);
    visitor("size_path", p_s.data(), d);
    visitor("shape_path", p_c.data(), d);
    visitor("normalised_log_R", normalised_log_R);
  }

 private:
  static constexpr Scalar scalar(double value) { return static_cast<Scalar>(value); }

  /// G = sum a z, T = sum a (v'z) z, S = sum a z .* z, and the new p_s, whose length it returns.
  double sum_draws(Phase phase) {
    this->by_draw(dx.weights(phase), odd, even);
    return std::sqrt(blocks.sum(this->pass_cost(), [&](Block b) {
      Tile<Scalar> path = scalar(dx.path_decay) * b(p_s);
      Tile<Scalar> g = Tile<Scalar>::Zero(b.size);
      Tile<Scalar> t = g;
      Tile<Scalar> s = g;
      this->each_draw(b, [&](const auto&... i) {
        path = (path + ... + (scalar(dx.path_gain * u_odd[i.k]) * i.z));
        g = (g + ... + (scalar(odd[i.k]) * i.z));
        t = (t + ... + (scalar(even[i.k] * vz[i.k]) * i.z));
        s = (s + ... + (scalar(even[i.k]) * i.z * i.z));
      });
      b(G) = g;
      b(T) = t;
      b(S) = s;
      b(next_p_s) = path;
      return totals(path.square().sum());
    })[0]);
  }

  /// Turns the sums in T and S into the steps of v and D; `vp` is v'p_c. The published step can
  /// make D negative, and it explodes once a long v lies near an axis. So it returns the factor by
  /// which the step exceeds 0.1 <= 1 + S <= 2, or moves v by more than the long axis.
  double natural_gradient(double vp) {
    const double eta_B =
        std::tanh((std::min(0.02 * dx.lambda_F, 3 * log_d) + 5) / (0.23 * real(d) + 25));
    // As published, c1 is negative for d < 5, where the method then fails.
    const double c1 = std::max(0.0, dx.c_1 * (real(d) - 5) / 6) * dx.lambda_F / real(lambda);
    const double length = std::sqrt(r);
    const double vz2 = (even.array() * vz.array().square()).sum();
    const double k2 = (eta_B * R * vz2 + c1 * vp * vp) / r;
    const double eT = (k2 - R * c1) / 2;
    const double al = std::min(1.0, std::sqrt(r * r + (2 * R - std::sqrt(R)) / max_q) / (2 + r));
    const double beta = 2 * al * al - (1 - al * al) * r * r / R;

    const auto sums = blocks.sum(3, [&](Block b) {
      const Tile<Scalar> e = b(v) * scalar(1 / length);
      const Tile<Scalar> q = e.square();
      const Tile<Scalar> A =
          scalar(eta_B * std::sqrt(R) / length) * (b(T) + scalar(c * vz2) * b(v)) +
          scalar(c1 * vp / length) * b(p_c);
      b(S) = scalar(eta_B) * (b(S) + b(v) * (scalar(2 * c) * b(T) + scalar(c * c * vz2) * b(v))) +
             scalar(c1) * (b(p_c).square() - 1) - scalar(r / R) * e * A;
      b(T) = A - scalar((k2 + R * c1) / 2) * e;
      const Tile<Scalar> inverse_N = (2 - scalar(beta + 2 * al * al) * q).inverse();
      b(S) = (b(S) - scalar(al / R * (2 + r)) * e * b(T) + scalar(al / R * r * eT) * q) * inverse_N;
      b(G) = q * inverse_N;
      return totals((q * b(S)).sum(), (q * b(G)).sum());
    });
    const double qS = sums[0] / (1 + beta * sums[1]);
    const auto sizes = blocks.reduce(
        1,
        [&](Block b) {
          b(S) -= scalar(beta * qS) * b(G);
          b(T) -= scalar(al / length) * b(v) * (scalar(2 + r) * b(S) - scalar(qS));
          return totals(b(T).square().sum(), b(S).max(b(S) * scalar(-1 / 0.9)).maxCoeff());
        },
        sum_and_max);
    return std::max(std::sqrt(sizes[0] / (r * R)), sizes[1]);
  }

  const Scalar* shape(Index k, Block b, const Draw& z, Tile<Scalar>& y) const override {
    y = z + scalar(c * vz[k]) * b(v);
    return y.data();
  }

  void block_deviations(Block b, Tile<Scalar>& out) const override {
    out = b(scale) * (1 + b(v).square()).sqrt();
  }

  DistanceWeights dx;
  double log_d;
  Array<Scalar> v, p_s, p_c;
  /// ln(1 + |v|^2) when D was last scaled to give the shape a determinant of 1.
  double normalised_log_R = 0;

  Phase last_phase = Phase::stagnating;
  double r = 0, R = 0, c = 0, max_q = 0;
  Vector vz, zz, u_odd, odd, even;
  Array<Scalar> next_p_s, G, T, S;
};

}  // namespace natevo::detail::NATEVO_ISA
