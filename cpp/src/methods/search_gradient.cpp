// The plain search gradient on the mean and the Cholesky factor L = diag(scale) B.
#include <algorithm>
#include <cmath>

#include "kernels/cholesky.hpp"
#include "methods/base/dense_strategy.hpp"
#include "methods/methods.hpp"
#include "shared/sampled.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

class PlainGradient final : public DenseStrategy {
 public:
  PlainGradient(const SearchGradient& chosen, const Setup& setup)
      : DenseStrategy(setup, chosen.mirrored),
        settings(chosen),
        by_rank(rank_weights(lambda)),
        a(lambda),
        Gt(d, d) {}

  bool update(const Ranking& ranking) override {
    sampled_utilities(ranking, settings.shaping, settings.baseline, by_rank.data(), a.data());
    a /= real(lambda);
    by_draw(a, odd, even);
    // s_m = B'^-1 z and s_B = tril(s_m z') - diag(1 / B_jj).
    S_m = Z;
    divide_by_transposed_factor({S_m.data(), draws, d}, {Bt.data(), d, d});
    g.noalias() = S_m.transpose() * odd;
    S_m = even.asDiagonal() * S_m;
    multiply(Gt, Z.transpose(), S_m, 1, 0, threads);
    Gt.triangularView<Eigen::StrictlyLower>().setZero();
    Gt.diagonal() -= a.sum() * Bt.diagonal().cwiseInverse();

    if (settings.learning_rate) {
      // The rate applies to the gradient in the user's units, which is 1/scale^2 times this one.
      step((*settings.learning_rate / scale.square()).matrix(), 1);
    } else {
      safe_step();
    }
    return true;
  }

 private:
  void step(const Vector& eta, double factor_share) {
    move_mean(eta.cwiseProduct(g));
    Bt += factor_share * Gt * eta.asDiagonal();
  }

  /// Takes the gradient in units of the present standard deviations, and limits its KL length.
  /// Without the Fisher matrix, noise drives the factor towards singular, so correlations fade.
  void safe_step() {
    const double rate = plain_rate(d * (d + 3) / 2, lambda);
    const Vector variances = Bt.colwise().squaredNorm();
    Matrix local(d + 1, d);
    local << rate / 2 * Gt, g.transpose();
    local *= variances.asDiagonal();
    divide_by_factor({local.data(), d + 1, d}, {Bt.data(), d, d});
    const double length = std::sqrt(local.squaredNorm() + local.diagonal().squaredNorm());
    step(variances / std::max(1.0, length), rate / 2);
    Bt.triangularView<Eigen::StrictlyUpper>() *= 1 - 0.4 * rate;
  }

  SearchGradient settings;
  Vector by_rank, a, odd, even, g;
  Matrix Gt, S_m;
};

}  // namespace

Plan plan(const SearchGradient& settings, Index d) {
  return {.create = create<PlainGradient, SearchGradient>,
          .footprint = [](double n, double lambda) { return 3 * n * n + 3 * lambda * n; },
          .popsize = sampled_popsize(d * (d + 3) / 2),
          .mirrored = settings.mirrored};
}

}  // namespace natevo::detail::NATEVO_ISA
