// Exact NES (Sun, Wierstra, Schaul, Schmidhuber, 2009). B is the Cholesky factor L, whose Fisher
// matrix has one block per column. For one sample, the natural gradient of column k is
//     z_k s + (z_k^2 - 1)/2 L_k,   with s = sum over j > k of z_j L_j,
// so running sums from the last column to the first give the whole step in O(lambda d^2).
#include <algorithm>

#include "methods/base/dense_strategy.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

class Enes final : public DenseStrategy {
 public:
  Enes(const ENES& settings, const Setup& setup)
      : DenseStrategy(setup, settings.mirrored),
        eta_m(settings.learning_rate.value_or(1)),
        eta_L(settings.learning_rate.value_or(default_rate())),
        by_rank(rank_utilities(lambda)),
        u(lambda),
        column(d) {}

  bool update(const Ranking& ranking) override {
    ranking.assign(by_rank.data(), u.data());
    by_draw(u, odd, even);
    // A mirrored pair has one length and opposite steps of the mean, so its baseline cancels.
    norms = Y.rowwise().squaredNorm();
    if (!mirrored) odd.array() -= baseline();
    column.noalias() = eta_m * (Y.transpose() * odd);
    move_mean(column);

    Zt = Z.transpose();
    S.setZero(d, draws);
    ss.setZero(draws);
    for (Index k = d - 1; k >= 0; --k) {
      auto L_k = Bt.row(k).tail(d - k);
      auto s = S.bottomRows(d - k);
      const auto z = Zt.row(k).transpose().array();
      const double LL = L_k.squaredNorm();
      sL.noalias() = s.transpose() * L_k.transpose();
      h = (z.square() - 1) / 2;
      norms = z * (z * ss + 2 * h * sL.array()) + LL * h.square();
      weights = even.array() - baseline();
      const double own = (weights.array() * h).sum();
      weights.array() *= z;
      column.head(d - k).noalias() = s * weights;

      ss += z * (2 * sL.array() + LL * z);
      s.noalias() += L_k.transpose() * Zt.row(k);
      L_k += eta_L * (column.head(d - k).transpose() + own * L_k);
    }
    return true;
  }

 private:
  /// The rate of xNES, raised with the population up to the published rate of 1.
  double default_rate() const {
    return std::min(1.0, xnes_rate(d) * std::sqrt(real(lambda) / real(default_popsize(d))));
  }

  /// The optimal baseline of a block whose gradients have squared `norms`.
  double baseline() const { return even.dot(norms) / norms.sum(); }

  double eta_m, eta_L;
  Vector by_rank, u, odd, even, norms, weights, sL, column;
  Array<double> ss, h;
  /// One column per draw.
  Matrix Zt, S;
};

}  // namespace

Plan plan(const ENES& settings, Index d) {
  return {.create = create<Enes, ENES>,
          .footprint = [](double n, double lambda) { return n * n + 4 * lambda * n; },
          .popsize = 4 * default_popsize(d),
          .least_popsize = 4,
          .mirrored = settings.mirrored};
}

}  // namespace natevo::detail::NATEVO_ISA
