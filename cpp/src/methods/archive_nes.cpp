// NES whose sampled-Fisher solve runs over an archive of recent evaluations. Its base class takes
// single steps. Here each generation takes a rank step, then a step on the fitted model, as far as
// the model has earned trust. The parts are in archive/, and docs/archive-nes.md has the outline.
#include <algorithm>
#include <cmath>

#include "kernels/exponential.hpp"
#include "kernels/inverse.hpp"
#include "kernels/spectrum.hpp"
#include "methods/archive/chart.hpp"
#include "methods/archive/chosen_rows.hpp"
#include "methods/archive/model.hpp"
#include "methods/archive/orthogonal_draws.hpp"
#include "methods/archive/rank_step.hpp"
#include "methods/archive/stepping_strategy.hpp"
#include "methods/archive/trust.hpp"
#include "methods/archive/trust_region.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

Index archive_rows(Index d, Index lambda, Index /*residuals*/, Index /*constraints*/) {
  return std::max(ArchiveModel::most_points(d, lambda), neighbourhood_rows(d));
}

/// A short step of the mean keeps the spread wide, which smooths a rugged function as a larger
/// population would. With many variables or samples it costs more than it gains.
double mean_rate(Index d, Index lambda) {
  return lambda < 100 ? std::clamp(real(d) / 25, 0.5, 1.0) : 1;
}

class ArchiveNes final : public SteppingStrategy {
 public:
  ArchiveNes(const ArchiveNES& settings, const Setup& setup)
      : SteppingStrategy(setup),
        noisy(setup.noisy),
        eta_m(settings.model ? mean_rate(d, lambda) : 1),
        orthogonal(seed, d, lambda),
        rank_step(d, lambda),
        capacity(settings.model ? ArchiveModel::most_points(d, lambda) : 0),
        units(scale),
        newton_x(Array<double>::Zero(d)),
        newton_z(Vector::Zero(d)),
        model(d, lambda) {}

  void prepare(std::uint64_t generation) override {
    late = first_replaced = false;
    chosen.reset(lambda);
    orthogonal.draw(generation, Z);
    multiply(Y, Z, Bt, 1, 0, threads);
    if (repeats_a_point()) {
      invert(Bt, inverse);
      place(0, archive.points + (archive.size - 1) * d);
      twin_merit = archive.merits[archive.size - 1];
    }
    for (Index k = 0; has_newton && k < chosen_rows(); ++k) {
      const auto [along, across] = ChosenRows::mix(k, chosen_rows());
      Y.row(k) = along * (newton_x / (sigma * scale)).matrix().transpose() + across * Y.row(k);
      Z.row(k) = along * newton_z.transpose() + across * Z.row(k);
      chosen.choose(k, Z.row(k).norm() / chi);
      shorten(k);
    }
  }

  bool update(const Ranking& ranking) override {
    note_generation();
    const double record = earlier() > 0 ? earlier_merits().minCoeff() : HUGE_VAL;
    const Trial trial = chosen.any() ? chosen.judge(ranking, record) : Trial{};
    if (chosen.any()) trust.note_trial(trial);
    if (repeated_rows() > 0) trust.note_repeat(repeat_agrees(ranking));
    has_newton = first_replaced = false;
    steps = archive.crowded ? 1 + lambda / 8 : 1;
    remembered = std::min(earlier() + archive.added, capacity);
    model.expect(archive.added);
    follow_ranks(ranking, trial.won);
    // Among many small basins the ranks are as good as random, so the spread would stay as it is.
    // Narrowing settles into one. Ties mean a plateau, which takes a wide spread to leave.
    if (trust.function_is_rugged() && !ranking.has_ties) {
      sigma *= std::exp(-std::min(1.5 * rank_step.shape_rate(), 0.15));
    }

    if (!trust.note_generation(ranking) || remembered < d + 2) return true;
    const Chart chart = chart_at_mean();
    if (fit(chart)) {
      note_fit(model.tau, trial.won);
      follow_model(chart, trust.note_fit(model.tau, trial), trial);
    }
    if (archive.residual_count + archive.constraint_count > 0 && !noisy) aim_by_outputs();
    return true;
  }

  /// A repeated point stays out of the archive: its twin would predict it, and flatter the model.
  Index repeated_rows() const override {
    const bool repeats = first_replaced ? twin_merit < HUGE_VAL : repeats_a_point();
    return repeats ? 1 : 0;
  }

  Index chosen_rows() const override {
    if (has_newton) return std::min(steps, lambda);
    return repeats_a_point() ? 1 : 0;
  }

  void replace(Index row, const double* position, bool was_chosen) override {
    if (!late) invert(Bt, inverse);
    late = true;
    const double length = place(row, position);
    if (row == 0) {
      first_replaced = true;
      twin_merit = was_chosen ? merit_at(ConstVectorMap(position, d)) : HUGE_VAL;
    }
    if (was_chosen && (row > 0 || repeated_rows() == 0)) return chosen.choose(row, length);
    chosen.release(row);
  }

  void take_in(bool at_start) override {
    remembered = std::min(archive.fresh, capacity);
    model.forget();
    if (!at_start || remembered < d + 2) return;
    // Each fit takes the shape part of the way, as after a generation.
    for (int fits = 0; fits < 12; ++fits) {
      const Chart chart = chart_at_mean();
      if (fit(chart)) follow_model(chart, trust.note_fit(model.tau, {}), {});
    }
    step_from_here(2);
  }

  void position(Index row, double* out) const override {
    VectorMap(out, d) = m + sigma * scale * Y.row(row).transpose().array();
  }

  void visit(StateVisitor& visitor) override {
    SteppingStrategy::visit(visitor);
    rank_step.visit(visitor);
    visitor.index("remembered", remembered, archive.size);
    trust.visit(visitor);
    model.visit(visitor);
    visitor("units", units.data(), d);
    visitor("has_newton_point", has_newton);
    visitor("newton_step", newton_x.data(), d);
    visitor("newton_draw", newton_z.data(), d);
    visitor.counter("newton_rows", steps);
  }

 private:
  void stepped(Index useful_rows) override {
    has_newton = false;
    trust = {};
    model.forget();
    remembered = std::min(useful_rows, capacity);
  }

  /// Residuals and constraints tell more than the merit that they add up to.
  void aim_by_outputs() {
    Array<double> step;
    if (!step_on_outputs(trust.radius(), step)) return;
    invert(Bt, inverse);
    newton_x = step;
    newton_z = inverse.transpose() * (step / (sigma * scale)).matrix();
    has_newton = newton_z.allFinite();
  }

  /// The remembered rows from before the generation that is being learnt from.
  Index earlier() const { return std::min(remembered, archive.size - archive.added); }
  ConstVectorMap earlier_merits() const {
    return {archive.merits + (archive.size - archive.added - earlier()), earlier()};
  }
  ConstMatrixMap archive_points() const {
    return {archive.points + (archive.size - remembered) * d, remembered, d};
  }

  /// The first sample is the archive's last point. A twin within the generation would miss noise
  /// that a whole generation shares, as with common random numbers.
  bool repeats_a_point() const {
    return !has_newton && !noisy && archive.constraint_count == 0 && remembered > 0 &&
           trust.wants_repeat();
  }

  /// The point is the same only up to rounding.
  bool repeat_agrees(const Ranking& ranking) const {
    const double gap =
        ranking.values[ranking.order[ranking.finite / 2]] - ranking.values[ranking.order[0]];
    return std::abs(ranking.values[0] - twin_merit) <= 1e-6 * gap;
  }

  /// +inf unless the point is in the archive, up to rounding.
  double merit_at(const ConstVectorMap& x) const {
    for (Index i = 0; i < remembered; ++i) {
      if (((archive_points().row(i).transpose() - x).array().abs() <= 1e-9 * sigma * scale).all())
        return archive.merits[archive.size - remembered + i];
    }
    return HUGE_VAL;
  }

  /// Makes a row that point, by `inverse`. Returns its distance in typical lengths of a sample.
  double place(Index row, const double* position) {
    Y.row(row) = (ConstVectorMap(position, d).array() - m) / (sigma * scale);
    Z.row(row) = inverse.transpose() * Y.row(row).transpose();
    const double length = Z.row(row).norm() / chi;
    shorten(row);
    return length;
  }

  /// In the rank step, a long step must not count for more than a sample could.
  void shorten(Index row) { Z.row(row) /= std::max(1.0, Z.row(row).norm() / (chi + 1)); }

  void follow_ranks(const Ranking& ranking, bool to_newton_point) {
    rank_step.compute(Z, ranking);
    if (to_newton_point) {
      move_mean(Y.row(chosen.best(ranking)));
    } else {
      // Late samples lie around an earlier mean, which shortens the step by itself.
      move_mean((late ? 1 : eta_m) * (Bt.transpose() * rank_step.delta));
    }
    sigma *= std::exp(rank_step.log_size);
    shaped.resize(lambda + 1, d);
    multiply(shaped, rank_step.V, Bt, 1, 0, threads);
    exponential.apply(Bt, rank_step.V, shaped, rank_step.w, rank_step.shift, threads);
  }

  bool fit(const Chart& chart) {
    const Index n = remembered;
    positions = archive_points();
    chart.place(positions);
    invert(Bt, inverse);
    const Array<double> lengths = chart.slope * sigma * scale;
    const Frame frame{chart.origin(), lengths.inverse().matrix().asDiagonal() * inverse,
                      Bt * (chart.slope * scale / units).matrix().asDiagonal(),
                      chart.settled.cast<double>()};
    return model.fit({positions.data(), n, d}, {archive.merits + (archive.size - n), n}, frame,
                     Bt * lengths.matrix().asDiagonal());
  }

  /// The factor for each principal axis that takes the model `a` of the way to being round.
  Array<double> rounder(const Vector& g, const Vector& h, double a) const {
    const double share = std::min(1.0, real(model.size()) / real(quadratic_terms(d)));
    // Small curvatures are the least certain, the more so with fewer points than terms, and on a
    // plain slope all of them are rounding error.
    const double typical = h.mean() + 0.002 * g.norm() / chi;
    const Array<double> logs = (h.array() / typical + 1.015 - share).log();
    return (-(steps > 1 ? 0.5 : 0.3) * a * share * (logs - logs.mean())).exp();
  }

  /// Moves the distribution with trust `a`, and places the next Newton point.
  void follow_model(const Chart& chart, double a, const Trial& trial) {
    // From here on z is in the model's principal axes, and a ridge counts as a valley.
    Vector h;
    Matrix axes;
    symmetric_spectrum(model.H, h, axes);
    h = h.cwiseAbs();
    const Vector g = axes * model.g;
    Matrix along(d, d);
    multiply(along, axes, Bt, 1, 0, threads);
    const Matrix to_chart = (sigma * scale).matrix().asDiagonal() * along.transpose();
    const auto bounded = to_chart.topRows(chart.low.size());

    // On a bound half the samples would be folded, so only a Newton point goes all the way.
    const Walls short_of_bounds{bounded, chart.low / 5, chart.high / 5};
    const Vector centre = a * trust_region_step(g, h, 0.7 * chi, short_of_bounds);
    const Array<double> stretch = rounder(g, h, a);
    const double rate = steps > 1 ? 0.6 : 0.3;
    const double size = trial.won ? std::pow(std::clamp(trial.length, 0.06, 1.4), rate * a) : 1;

    const Array<double> T = size * stretch;
    const Array<double> offset = bounded * centre;
    const Walls bounds{bounded * T.matrix().asDiagonal(), chart.low - offset, chart.high - offset};
    const Vector z = trust_region_step(T * (g + h.cwiseProduct(centre)).array(),
                                       T.square() * h.array(), trust.radius() * chi, bounds);
    const Array<double> move = chart.step_to(to_chart * centre);
    newton_x = chart.step_to(to_chart * (centre + T.matrix().cwiseProduct(z))) - move;
    // The chart is bent near a bound, so the draw is found from the step.
    const Vector unmoved = axes * (inverse.transpose() * (newton_x / (sigma * scale)).matrix());
    newton_z = axes.transpose() * (unmoved.array() / T).matrix();
    has_newton = std::isfinite(newton_z.squaredNorm() + stretch.sum());
    if (!has_newton || a == 0) return;

    m += move;
    sigma *= size;
    along = (stretch - 1).matrix().asDiagonal() * along;
    multiply(Bt, axes.transpose(), along, 1, 1, threads);
  }

  bool noisy;
  double eta_m;
  OrthogonalDraws orthogonal;
  RankStep rank_step;
  /// The model takes the last `remembered` rows of the archive, all from this search.
  Index capacity, remembered = 0;
  Trust trust;
  /// The first `scale`, before the box or the run changed it: the caller's idea of round.
  Array<double> units;
  /// The first sample is the model's minimiser. It is kept as a step in x, which stretch() leaves
  /// where it is, and as the draw that stands for it in the rank step.
  bool has_newton = false;
  Array<double> newton_x;
  Vector newton_z;
  /// How many rows are variations of it, itself included.
  Index steps = 1;

  // Of the prepared generation.
  ChosenRows chosen;
  /// Some row, and the first, is a point that an earlier generation drew.
  bool late = false, first_replaced = false;
  /// The earlier merit of the first row, if that is a repeat.
  double twin_merit = HUGE_VAL;

  ArchiveModel model;
  ExponentialStep exponential;
  Matrix shaped, positions, inverse;
};

}  // namespace

Plan plan(const ArchiveNES& settings, Index d) {
  return {.create = create<ArchiveNes, ArchiveNES>,
          .footprint = [](double n, double lambda) { return 100 * n * n + 7 * lambda * n + 2e5; },
          .archive_rows = settings.model ? archive_rows : nullptr,
          .popsize = settings.model ? small_popsize(d) : default_popsize(d),
          .uses_model = settings.model,
          .takes_points = true};
}

}  // namespace natevo::detail::NATEVO_ISA
