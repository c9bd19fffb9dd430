// Limited-memory NES. It gauges the first scale and the noise, follows the model of sweep/ for as
// long as the values bear it out, and is CR-FM-NES otherwise.
#include <algorithm>
#include <cmath>

#include "kernels/box.hpp"
#include "methods/crfmnes.hpp"
#include "methods/methods.hpp"
#include "methods/sweep/sweeps.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Scalar>
class LmNes final : public Crfmnes<Scalar> {
  using Base = Crfmnes<Scalar>;
  using Base::blocks, Base::d, Base::draws, Base::lambda, Base::m, Base::scale;

  // The stages. Their numbers are part of the checkpoint format.
  static constexpr Index gauging = 0, sweeping = 1, by_ranks = 2;
  static constexpr Index most_gauges = 12;
  /// The evaluations per variable before the model's second try. Each wait is four times the last.
  static constexpr Index first_wait = 20;

 public:
  LmNes(const LMNES& settings, const Setup& setup)
      : Base(CRFMNES{}, setup),
        noisy(setup.noisy),
        model(settings.model && !noisy),
        sweeps(setup, m, scale),
        next_generation(static_cast<Index>(setup.generation)) {
    // A restart with more samples is there to see past the dips in which a model would end.
    if (next_generation > most_gauges && lambda > default_popsize(d) + 1) {
      rests = 2;
      rest();
    }
  }

  void prepare(std::uint64_t number) override {
    generation = static_cast<Index>(number);
    // A generation of equal values brings no update, and neither would the same probes again.
    drawn = stage == sweeping && generation > next_generation ? after_sweeps() : stage;
    if (drawn != sweeping) Base::prepare(number);
  }

  void sample(Index first, Index count, void* out) override {
    const auto row = [&](Index i) { return static_cast<Scalar*>(out) + (i - first) * d; };
    if (drawn == sweeping) {
      blocks.spans(real(count) / 4, [&](Block span) {
        for (Index i = first; i < first + count; ++i)
          blocks.within(span, [&](Block b) { sweeps.sample(i, b, row(i) + b.first); });
      });
      return;
    }
    Base::sample(first, count, out);
    // The first pair of a gauge is the centre, twice.
    for (Index i = first; drawn == gauging && i < std::min<Index>(2, first + count); ++i) {
      Eigen::Map<Array<Scalar>>(row(i), d) = m;
      if (this->box != nullptr) fold(*this->box, 0, d, row(i));
    }
  }

  bool update(const Ranking& ranking) override {
    next_generation = generation + 1;
    if (drawn != stage) end_sweeps();
    if (stage == gauging) {
      gauge(ranking);
    } else if (stage == by_ranks) {
      Base::update(ranking);
      wait = std::max<Index>(wait - lambda, 0);
      if (model && wait == 0) stage = gauging;
    } else if (!sweeps.update(ranking)) {
      end_sweeps();
      // The model jams in kinks, and it takes a wider search to get out of them.
      if (stage == by_ranks) this->stretch(0, d, 1 / std::sqrt(sweeps.narrowing()));
    }
    return true;
  }

  /// All of them, unless this generation and the next go by ranks: probes cannot be drawn ahead.
  Index chosen_rows() const override {
    return stage != by_ranks || (model && wait <= lambda) ? lambda : 0;
  }

  void visit(StateVisitor& visitor) override {
    Base::visit(visitor);
    visitor.index("stage", stage, by_ranks);
    visitor.counter("next_generation", next_generation);
    visitor.index("gauges", gauges, most_gauges);
    visitor.index("rests", rests, most_rests);
    visitor.counter("wait", wait);
    visitor("last_ratio", last_ratio);
    visitor("last_bend", last_bend);
    visitor("last_factor", last_factor);
    if (stage == sweeping) sweeps.visit(visitor);
  }

 private:
  static constexpr Index most_rests = 10;

  /// At the bottom, a gauge narrows the search to its end in a few generations.
  Index after_sweeps() const { return sweeps.exhausted() ? gauging : by_ranks; }

  void end_sweeps() {
    rest();
    stage = after_sweeps();
  }

  /// Leaves the search to the ranks for a while.
  void rest() {
    stage = by_ranks;
    gauges = 0;
    last_factor = 1;
    if (wait > 0) return;
    wait = first_wait * d << 2 * rests;
    rests = std::min(rests + 1, most_rests);
  }

  /// The mirrored pairs split the values into what slope and curvature add to the centre's. Their
  /// ratio is in proportion to the scale, whatever the dimension.
  void gauge(const Ranking& ranking) {
    const double* f = ranking.values;
    // The ranks have their own scale by the time that the model tries again.
    const bool may_stretch = ++gauges < most_gauges && (rests == 0 || wait > 0);
    if (ranking.finite < lambda) {
      const bool only_centre = ranking.finite == 2 && std::max(f[0], f[1]) < HUGE_VAL;
      return only_centre && may_stretch ? this->stretch(0, d, 0.25) : rest();
    }
    const Eigen::Map<const Eigen::Array2Xd> pairs(f + 2, 2, draws - 1);
    const Vector odds = (pairs.row(0) - pairs.row(1)) / 2;
    const Vector evens = (pairs - f[0]).colwise().mean();
    const double odd = odds.stableNorm() / std::sqrt(real(draws - 1));
    const double bend = evens.stableNorm() / std::sqrt(real(draws - 1));
    const double noise = std::abs(f[0] - f[1]);
    const bool quiet = noise <= loudest_noise * std::abs(f[0]);

    const double ratio = evens.mean() / odd;
    const double ideal = real(lambda) / 8;
    double factor = 1;
    if (ratio > 2 * ideal) factor = std::max(ideal / ratio, 0.03);
    if (bend < odd / 5) factor = std::min(odd / (2 * bend), 10.0);
    if (quiet && bend < 3 * noise) factor = 5;
    // At a kink both parts are in proportion to the scale, and narrowing would never end.
    const bool first_order = bend > last_bend * std::pow(last_factor, 1.5);
    if (last_factor < 1 && odd > 0 && first_order && ratio > last_ratio * std::sqrt(last_factor)) {
      this->stretch(0, d, 1 / last_factor);
      factor = 1;
    }
    last_ratio = ratio;
    last_bend = bend;
    last_factor = factor;
    if (factor != 1 && may_stretch) return this->stretch(0, d, factor);
    // Noise calls for the wide end of the scales that suit the ranks.
    if (noisy && ratio < ideal) this->stretch(0, d, 2);
    if (!model || wait > 0 || !quiet || !(bend > 0 && bend < HUGE_VAL)) return rest();
    stage = sweeping;
    sweeps.begin(f[0], noise, odd, bend);
  }

  const bool noisy, model;
  Sweeps<Scalar> sweeps;
  Index stage = gauging;
  Index next_generation;
  Index gauges = 0, rests = 0;
  /// The evaluations until the model has its next try.
  Index wait = 0;
  double last_ratio = 0, last_bend = 0, last_factor = 1;

  /// The prepared generation and its stage.
  Index generation = 0, drawn = gauging;
};

}  // namespace

Plan plan(const LMNES& /*settings*/, Index d) {
  Plan found = plan(CRFMNES{}, d);
  found.create = create<LmNes, LMNES>;
  return found;
}

}  // namespace natevo::detail::NATEVO_ISA
