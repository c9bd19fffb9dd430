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
        u(lambda) {}

  bool update(const Ranking& ranking) override {
    ranking.assign(by_rank.data(), u.data());
    by_draw(u, odd, even);
    // A mirrored pair has one length and opposite steps of the mean, so its baseline cancels.
    norms = Y.rowwise().squaredNorm();
    if (!mirrored) odd.array() -= baseline();
    move_mean(eta_m * (Y.transpose() * odd));

    Zt = Z.transpose();
    S.setZero(draws, d);
    ss.setZero(draws);
    for (Index end = d; end > 0; end -= panel) {
      step_columns(std::max<Index>(end - panel, 0), std::min(end, panel));
    }
    return true;
  }

 private:
  static constexpr Index panel = 16;

  /// S holds s for the columns after these, so their share comes from matrix products. Only the
  /// share of the p columns themselves is summed one by one.
  void step_columns(Index first, Index p) {
    const Index n = d - first;
    auto L = Bt.block(first, first, p, n);
    auto s = S.rightCols(n);
    const auto z_p = Zt.middleRows(first, p);
    LL.resize(p, p);
    sL.resize(p, draws);
    multiply_transposed(LL, L, L);
    multiply_transposed(sL, L, s);

    W.resize(p, draws);
    own.resize(p);
    for (Index k = p - 1; k >= 0; --k) {
      for (Index j = k + 1; j < p; ++j) sL.row(k) += LL(k, j) * z_p.row(j);
      const auto z = z_p.row(k).transpose().array();
      const auto sL_k = sL.row(k).transpose().array();
      const auto h = (z.square() - 1) / 2;
      norms = z * (z * ss + 2 * h * sL_k) + LL(k, k) * h.square();
      const auto weights = even.array() - baseline();
      own[k] = (weights * h).sum();
      W.row(k) = weights * z;
      ss += z * (2 * sL_k + LL(k, k) * z);
    }

    // The step is W s + T L, with T upper triangular.
    T.resize(p, p);
    multiply_transposed(T, W, z_p);
    T.triangularView<Eigen::StrictlyLower>().setZero();
    T.diagonal() = own;
    previous = L;
    multiply(L, W, s, eta_L, 1);
    multiply(L, T, previous, eta_L, 1);
    multiply(s, z_p.transpose(), previous, 1, 1);
  }

  /// The rate of xNES, raised with the population up to the published rate of 1.
  double default_rate() const {
    return std::min(1.0, xnes_rate(d) * std::sqrt(real(lambda) / real(default_popsize(d))));
  }

  /// The optimal baseline of a block whose gradients have squared `norms`.
  double baseline() const { return even.dot(norms) / norms.sum(); }

  double eta_m, eta_L;
  Vector by_rank, u, odd, even, norms, own;
  Array<double> ss;
  Matrix Zt, S, LL, sL, W, T, previous;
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
