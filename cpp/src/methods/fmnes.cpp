// FM-NES (Nomura, Ono, 2021): DX-NES-IC, which widens the search along the axes that are growing
// already, plus a rank-one step along the path of the mean. The widening acts in every phase.
#include <algorithm>
#include <cmath>

#include "kernels/exponential.hpp"
#include "kernels/spectrum.hpp"
#include "methods/base/dense_strategy.hpp"
#include "methods/base/distance_weights.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

class Fmnes final : public DenseStrategy {
  using Phase = DistanceWeights::Phase;

 public:
  Fmnes(const FMNES& /*settings*/, const Setup& setup)
      : DenseStrategy(setup, true),
        dx(d, lambda),
        // The shape changes by O(1/d) a generation, so for large d its axes may be a little old.
        axes_last(d <= 40 ? 1 : d / 8) {
    reset();
  }

  bool update(const Ranking& ranking) override {
    if (ranking.finite < lambda && !met_failure) {
      met_failure = true;
      reset();
      Y = Z;
    }
    zz = Z.rowwise().squaredNorm();
    dx.rank(ranking, zz);
    by_draw(dx.u, odd, even);
    p_s = dx.path_decay * p_s + dx.path_gain * (Z.transpose() * odd);
    const Phase phase = dx.phase(p_s.norm());
    by_draw(dx.weights(phase), odd, even);

    Bg.noalias() = Y.transpose() * odd;
    move_mean(Bg);
    p_c = dx.shape_decay * p_c + dx.shape_gain * Bg;
    const Vector l = F.rowwise().squaredNorm();
    const Vector y = met_failure && !has_long_axis(l) ? Vector::Zero(d).eval() : whitened(p_c, l);

    const double n = real(d);
    constexpr double k[] = {180, 168, 12};
    const double eta_B =
        k[static_cast<int>(phase)] * n * std::tanh(0.02 * dx.lambda_F) / (47 * n * n + 6400);
    const double g_s = even.dot(zz) / n;
    sigma *= std::exp(dx.step_size_rate(phase) / 2 * g_s);
    even *= eta_B / 2;
    exponential.apply(Bt, Z, Y, even, -eta_B / 2 * g_s, threads);

    project();
    expand(l);
    rank_one(y);
    if (++axes_age >= axes_last) find_axes();
    return true;
  }

  void visit(StateVisitor& visitor) override {
    DenseStrategy::visit(visitor);
    visitor("size_path", p_s.data(), d);
    visitor("shape_path", p_c.data(), d);
    visitor("expansion", gamma);
    visitor("met_failure", met_failure);
    visitor("axes", E.data(), E.size());
    visitor("projected_factor", F.data(), F.size());
    visitor.index("axes_age", axes_age, axes_last);
  }

 private:
  void reset() {
    Bt = E = F = Matrix::Identity(d, d);
    p_s = p_c = Vector::Zero(d);
    gamma = 1;
    axes_age = 0;
  }

  void project() {
    work = Bt.transpose();
    multiply(F, E, work, 1, 0, threads);
  }

  void find_axes() {
    multiply(F, Bt.transpose(), Bt, 1, 0, threads);
    Vector values;
    symmetric_spectrum(F, values, E);
    project();
    axes_age = 0;
  }

  static bool has_long_axis(Vector l) {
    Index longest = 0;
    const double first = l.maxCoeff(&longest);
    l[longest] = 0;
    return first > square(1.2) * l.maxCoeff();
  }

  /// Solves B y = x, that is F y = E x, by Kaczmarz's method. The rows of F are orthogonal while
  /// the axes are fresh, and then one sweep is exact.
  Vector whitened(const Vector& x, const Vector& l) const {
    const Vector goal = E * x;
    Vector y = Vector::Zero(d);
    for (int sweep = 0; sweep < (axes_age == 0 ? 1 : 3); ++sweep) {
      for (Index j = 0; j < d; ++j) y += (goal[j] - F.row(j).dot(y)) / l[j] * F.row(j).transpose();
    }
    return y;
  }

  /// `l` has the variance along each axis before this generation's step.
  void expand(const Vector& l) {
    const Vector tau = F.rowwise().squaredNorm().array() / l.array() - 1;
    const double c_g = 1 / (3 * (real(d) - 1));
    const double d_g = std::min(1.0, real(d) / real(lambda));
    gamma = std::max(1.0, (1 - c_g) * gamma + c_g * std::sqrt(1 + d_g * tau.maxCoeff()));

    Matrix growing_axes(d, d);
    Index count = 0;
    for (Index j = 0; j < d; ++j) {
      if (!(tau[j] > 0)) continue;
      growing_axes.row(count) = E.row(j);
      work.row(count++) = F.row(j);
      F.row(j) *= gamma;
    }
    const double volume = std::pow(gamma, real(count) / real(d));
    multiply(Bt, work.topRows(count).transpose(), growing_axes.topRows(count), (gamma - 1) / volume,
             1 / volume, threads);
    F /= volume;
    sigma *= volume;
  }

  /// B = B expm(c_1/2 (y y' - |y|^2/d I)).
  void rank_one(const Vector& y) {
    const double yy = y.squaredNorm();
    if (!(yy > 0)) return;
    const double shrink = std::exp(-dx.c_1 * yy / (2 * real(d)));
    const double gain = shrink * std::expm1(dx.c_1 / 2 * yy) / yy;
    const Vector By = Bt.transpose() * y;
    const Vector Fy = F * y;
    for (Index i = 0; i < d; ++i) {
      Bt.row(i) = shrink * Bt.row(i) + gain * y[i] * By.transpose();
      F.row(i) = shrink * F.row(i) + gain * Fy[i] * y.transpose();
    }
  }

  DistanceWeights dx;
  Index axes_last;
  Vector p_s, p_c;
  double gamma = 1;
  bool met_failure = false;
  /// The principal axes e_j as rows, and F = E B.
  Matrix E, F;
  Index axes_age = 0;

  Vector zz, odd, even, Bg;
  Matrix work;
  ExponentialStep exponential;
};

}  // namespace

Plan plan(const FMNES& /*settings*/, Index d) {
  return {.create = create<Fmnes, FMNES>,
          .footprint = [](double n, double lambda) { return 12 * n * n + 2 * lambda * n; },
          .popsize = default_popsize(d),
          .least_popsize = 4,
          .least_dimension = 2,
          .mirrored = true};
}

}  // namespace natevo::detail::NATEVO_ISA
