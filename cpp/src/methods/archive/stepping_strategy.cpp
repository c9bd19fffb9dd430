#include "methods/archive/stepping_strategy.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/box.hpp"
#include "kernels/inverse.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// Steps take over after more wins than this with tau >= least_tau. Each stall doubles the number.
constexpr double least_wins = 2;
constexpr double least_tau = 0.85;
constexpr Index most_stalls = 30;
/// Generations start this much wider than the steps that last went well.
constexpr double widening = 4;
/// Beyond so many variables the steps fit fewer points than a quadratic has terms, and can creep
/// where generations learn the shape. On a plain value their turn then lasts longest_turn (d + 1).
constexpr Index most_fully_fitted = 12, longest_turn = 15;

}  // namespace

Index small_popsize(Index d) { return std::clamp(3 + d / 3, Index{4}, default_popsize(d)); }

SteppingStrategy::SteppingStrategy(const Setup& setup)
    : DenseStrategy(setup, false),
      archive(*setup.archive),
      chi(expected_length(d)),
      stepper_(setup, Ellipsoid(folded_mean(), scale)),
      owes_scan_(setup.generation == 0),
      first_scale_(scale) {}

Proposal SteppingStrategy::propose(double incumbent, double* point) {
  if (phase_ == Phase::new_search) {
    // A larger population is there to look past the nearest minimum.
    const Index small = archive.constraint_count > 0 ? default_popsize(d) : small_popsize(d);
    phase_ = lambda <= small ? Phase::steps : Phase::generations;
    if (phase_ == Phase::steps && archive.fresh == 0) {
      VectorMap(point, d) = m;
      return Proposal::point;
    }
  }
  if (phase_ == Phase::generations) {
    if (real(wins_) <= least_wins * real(Index{1} << stalls_)) return Proposal::generation;
    step_from_here(1);
    phase_ = Phase::steps;
    wins_ = turn_ = 0;
  }
  return phase_ == Phase::scan ? scan(point) : step(incumbent, point);
}

Proposal SteppingStrategy::step(double incumbent, double* point) {
  Array<double> x;
  const bool young = ++turn_ <= longest_turn * (d + 1);
  const bool over = stepper_.plain() && d > most_fully_fitted && !young;
  const Proposal proposal = over ? Proposal::generation : stepper_.propose(incumbent, x);
  if (proposal == Proposal::point) VectorMap(point, d) = unfolded(x);
  if (proposal == Proposal::generation) {
    phase_ = Phase::generations;
    // The curvature of a model that never predicted would only have to be unlearnt.
    if (young && stalls_ == 0 && stepper_.plain()) stepper_.region.forget_shape();
    stalls_ = std::min(stalls_ + 1, most_stalls);
    // Steps that stall at once leave the first spread as it is.
    stepper_.region.radius *= archive.fresh > 2 * d ? widening : 1;
  }
  if (archive.fresh > 0) take_ellipsoid();
  stepped(archive.fresh);
  if (proposal == Proposal::point || !owes_scan_) return proposal;

  owes_scan_ = false;
  // Steps that were over at once have seen a plain bowl.
  const bool quick = archive.fresh < 2 * d + HillScan::rays * HillScan::points_per_ray;
  if (quick || !stepper_.plain()) return proposal;
  phase_ = Phase::scan;
  converged_ = proposal == Proposal::converged;
  scan_.begin(stepper_.centre_merit());
  return scan(point);
}

Proposal SteppingStrategy::scan(double* point) {
  if (scan_.going() && scan_.ray() < 2 * d) {
    // Along an axis, first towards the farther bound.
    Array<double> x = stepper_.region.centre;
    const auto j = static_cast<Index>((seed % d + scan_.ray()) % d);
    const bool downwards = box != nullptr && box->high[j] - x[j] < x[j] - box->low[j];
    // An axis that comes up again is followed the other way.
    x[j] += (downwards == (scan_.ray() / d % 2 == 1) ? 1 : -1) * scan_.distance() * first_scale_[j];
    VectorMap(point, d) = unfolded(x);
    return Proposal::point;
  }
  phase_ = Phase::generations;
  if (!scan_.found()) return converged_ ? Proposal::converged : Proposal::generation;
  // Among many minima, generations see the trend that steps miss.
  stalls_ = most_stalls;
  sigma = 1;
  scale = first_scale_;
  Bt.setIdentity();
  stepped(0);
  return Proposal::larger_generation;
}

void SteppingStrategy::step_from_here(double reach) {
  give_ellipsoid(chart_at_mean(), reach);
  stepper_.begin();
}

void SteppingStrategy::observe(bool failed) {
  if (phase_ == Phase::scan) {
    scan_.observe(failed ? HUGE_VAL : archive.values[archive.size - 1]);
  } else if (archive.fresh > (failed ? 0 : 1)) {
    stepper_.observe(failed);
  }
}

void SteppingStrategy::note_fit(double tau, bool won) {
  if (won) ++wins_;
  if (tau < least_tau) wins_ = 0;
}

bool SteppingStrategy::step_on_outputs(double reach, Array<double>& step) {
  const Chart chart = chart_at_mean();
  give_ellipsoid(chart, reach);
  Array<double> x;
  if (!stepper_.single_step(x)) return false;
  step = chart.step_to_folded(x);
  return step.allFinite();
}

Chart SteppingStrategy::chart_at_mean() const {
  Array<double> spread(d);
  if (box != nullptr) deviations(0, d, spread.data());
  return {box, m, spread};
}

Array<double> SteppingStrategy::folded_mean() const {
  Array<double> x = m;
  if (box != nullptr) fold(*box, 0, d, x.data());
  return x;
}

Array<double> SteppingStrategy::unfolded(Array<double> x) const {
  for (Index j = 0; box != nullptr && j < d; ++j) x[j] = unfold(*box, j, x[j]);
  return x;
}

void SteppingStrategy::give_ellipsoid(const Chart& chart, double reach) {
  Ellipsoid& region = stepper_.region;
  region.centre = folded_mean();
  region.units = scale * chart.slope;
  region.radius = sigma * chi * reach;
  region.shape = Bt;
  invert(Bt, region.inverse);
}

/// After every step, since a generation can follow at any time.
void SteppingStrategy::take_ellipsoid() {
  const Ellipsoid& region = stepper_.region;
  m = unfolded(region.centre);
  sigma = region.radius / chi;
  Bt = region.shape * region.units.sign().matrix().asDiagonal();
  scale = region.units.abs();
  if (box == nullptr) return;
  // Near a bound the fold shortens every move.
  Array<double> spread(d);
  deviations(0, d, spread.data());
  for (Index j = 0; j < d; ++j) {
    const double room = std::min(region.centre[j] - box->low[j], box->high[j] - region.centre[j]);
    scale[j] *= std::sqrt(std::clamp(box->margin[j] / (room + spread[j]), 1.0, 1e30));
  }
}

void SteppingStrategy::visit(StateVisitor& visitor) {
  DenseStrategy::visit(visitor);
  // A search whose file has no phase goes on with generations.
  auto phase = static_cast<Index>(visitor.loading() ? Phase::generations : phase_);
  visitor.index("phase", phase, static_cast<Index>(Phase::generations));
  phase_ = static_cast<Phase>(phase);
  visitor.counter("wins", wins_);
  visitor.counter("turn", turn_);
  visitor.index("stalls", stalls_, most_stalls);
  visitor("owes_scan", owes_scan_);
  visitor("first_scale", first_scale_.data(), d);
  visitor("converged", converged_);
  {
    const StateVisitor::Scope scope(visitor, "hills");
    scan_.visit(visitor);
  }
  const StateVisitor::Scope scope(visitor, "steps");
  stepper_.visit(visitor);
}

}  // namespace natevo::detail::NATEVO_ISA
