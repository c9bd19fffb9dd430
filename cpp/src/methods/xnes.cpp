// Exponential NES (Glasmachers, Schaul, Sun, Wierstra, Schmidhuber, 2010), and its learning-rate
// adaptation S3-LRA (Ujihara, Nomura, Ono, 2026).
#include <algorithm>
#include <cmath>

#include "kernels/exponential.hpp"
#include "kernels/spectrum.hpp"
#include "methods/base/dense_strategy.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

class Xnes : public DenseStrategy {
 public:
  Xnes(const XNES& settings, const Setup& setup)
      : DenseStrategy(setup, settings.mirrored),
        eta_s(settings.learning_rate.value_or(xnes_rate(d))),
        eta_B(eta_s),
        by_rank(rank_utilities(lambda)),
        u(lambda) {}

  bool update(const Ranking& ranking) override {
    ranking.assign(by_rank.data(), u.data());
    by_draw(u, odd, even);
    Bg.noalias() = eta_m * (Y.transpose() * odd);
    move_mean(Bg);
    // The utilities sum to 0, so G = Z' diag(u) Z.
    g_s = even.dot(Z.rowwise().squaredNorm()) / real(d);
    sigma *= std::exp(eta_s / 2 * g_s);
    even *= eta_B / 2;
    exponential.apply(Bt, Z, Y, even, -eta_B / 2 * g_s, threads);
    return true;
  }

 protected:
  double eta_m = 1, eta_s, eta_B;
  Vector by_rank, u, odd, even, Bg;
  double g_s = 0;
  ExponentialStep exponential;
};

/// Each rate grows while the path of its steps is longer than it would be under random selection.
class AdaptiveXnes final : public Xnes {
 public:
  AdaptiveXnes(const XNES& settings, const Setup& setup)
      : Xnes(settings, setup), eta_x(eta_s), P(Matrix::Zero(d, d)), p(Vector::Zero(d)) {}

  bool update(const Ranking& ranking) override {
    const Matrix root = inverse_root();
    Xnes::update(ranking);
    Matrix W(d, d);
    Matrix E(d, d);
    multiply(W, Bt, root, 1, 0, threads);
    multiply(E, W.transpose(), W, 1, 0, threads);
    E.diagonal().array() -= 1;

    constexpr double b = 0.01;
    constexpr double c = b * (2 - b);
    const double n = real(d);
    const double mu = 1 / by_rank.squaredNorm();
    P = (1 - b) * P + std::sqrt(2 * c * mu / (n * n + n - 2)) / eta_B * E;
    p = (1 - b) * p + std::sqrt(c * mu) / expected_length(d) * (Z.transpose() * odd);
    l = square(1 - b) * l + c * n * mu / 2 * square(std::expm1(eta_s * g_s) / eta_s);
    q = square(1 - b) * q + c;

    const auto clip = [](double x, double low, double high) {
      return std::min(std::max(x, low), high);
    };
    const auto grows_by = [&](double factor) { return std::pow(n / 10, std::log2(factor) / 3); };
    const double t = l / (3 * grows_by(2.2)) - q;
    eta_m = clip(eta_m * std::exp(0.08 * (p.norm() / 2 - std::sqrt(q))), 0.01, 1);
    eta_s = clip(eta_s * std::exp((t > 0 ? 0.02 : 0.1) * t), 0.1 * grows_by(5.5) * eta_x, 1);
    eta_B = clip(eta_B * std::exp(0.1 * (P.squaredNorm() / (2 * std::min(2.0, 1 + 16 / n)) - q)),
                 0.2 * eta_x, 1.5 * eta_x);
    return true;
  }

  void visit(StateVisitor& visitor) override {
    Xnes::visit(visitor);
    visitor("mean_rate", eta_m);
    visitor("size_rate", eta_s);
    visitor("shape_rate", eta_B);
    visitor("shape_path", P.data(), P.size());
    visitor("mean_path", p.data(), d);
    visitor("size_path", l);
    visitor("path_weight", q);
  }

 private:
  /// (B B')^(-1/2). The symmetric root gives the paths a frame that does not drift, as B^-1 would.
  Matrix inverse_root() const {
    Matrix K(d, d);
    multiply(K, Bt.transpose(), Bt, 1, 0, threads);
    Vector values;
    Matrix axes;
    symmetric_spectrum(K, values, axes);
    const Matrix scaled =
        values.array().max(1e-16 * values[d - 1]).sqrt().inverse().matrix().asDiagonal() * axes;
    multiply(K, axes.transpose(), scaled, 1, 0, threads);
    return K;
  }

  double eta_x;
  Matrix P;
  Vector p;
  double l = 0, q = 0;
};

}  // namespace

Plan plan(const XNES& settings, Index d) {
  if (settings.adapt_learning_rate) {
    return {.create = create<AdaptiveXnes, XNES>,
            .footprint = [](double n, double lambda) { return 12 * n * n + 4 * lambda * n; },
            .popsize = default_popsize(d),

            .mirrored = settings.mirrored,
            // The method rides out rugged stretches by slowing down, which is not stagnation.
            .patience = 10,
            .objection = d < 2 ? "adapt_learning_rate needs at least 2 free variables; leave it out"
                               : nullptr};
  }
  return {.create = create<Xnes, XNES>,
          .footprint =
              [](double n, double lambda) {
                return n * n + 4 * lambda * n + 5 * square(std::min(n, lambda));
              },
          .popsize = default_popsize(d),
          .mirrored = settings.mirrored};
}

}  // namespace natevo::detail::NATEVO_ISA
