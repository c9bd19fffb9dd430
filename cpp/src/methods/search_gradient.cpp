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
    multiply_upper(Gt, Z.transpose(), S_m, 1, 0, threads);
    Gt.diagonal() -= a.sum() * Bt.diagonal().cwiseInverse();

    if (settings.learning_rate) {
      // The rate applies to the gradient in the user's units, which is 1/scale^2 times this one.
      step((*settings.learning_rate / scale.square()).matrix(), 1, 1);
    } else {
      safe_step();
    }
    return true;
  }

 private:
  void step(const Vector& eta, double factor_share, double fade) {
    move_mean(eta.cwiseProduct(g));
    for (Index i = 0; i < d; ++i) {
      auto row = Bt.row(i).tail(d - i).transpose();
      row += factor_share * Gt.row(i).tail(d - i).transpose().cwiseProduct(eta.tail(d - i));
      row.tail(d - i - 1) *= fade;
    }
  }

  /// Takes the gradient in units of the present standard deviations, and limits its length.
  /// Without the Fisher matrix, noise drives the factor towards singular, so correlations fade.
  void safe_step() {
    const double rate = plain_rate(d * (d + 3) / 2, lambda);
    variances.setZero(d);
    squares.setZero(d);
    for (Index i = 0; i < d; ++i) {
      variances.tail(d - i) += Bt.row(i).tail(d - i).transpose().cwiseAbs2();
      squares.tail(d - i) += Gt.row(i).tail(d - i).transpose().cwiseAbs2();
    }
    const double length = std::sqrt(variances.dot(g.cwiseAbs2() + square(rate) / 2 * squares));
    variances /= std::max(1.0, length);
    step(variances, rate / 2, 1 - 0.4 * rate);
  }

  SearchGradient settings;
  Vector by_rank, a, odd, even, g, variances, squares;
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
