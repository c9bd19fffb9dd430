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

    // A given rate applies to the gradient in the user's units, which is 1/scale^2 times this one.
    const Vector eta = settings.learning_rate
                           ? (*settings.learning_rate / scale.square()).matrix().eval()
                           : Vector::Constant(d, rate_for_fixed_length());
    move_mean(eta.cwiseProduct(g));
    Bt += Gt * eta.asDiagonal();
    return true;
  }

 private:
  double rate_for_fixed_length() const {
    Matrix local(d + 1, d);
    local << Gt, g.transpose();
    divide_by_factor({local.data(), d + 1, d}, {Bt.data(), d, d});
    const double length = std::sqrt(local.squaredNorm() + local.diagonal().squaredNorm());
    return length > 0 ? plain_step_length(d * (d + 3) / 2, lambda) / length : 0.0;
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
