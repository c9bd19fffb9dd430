#include "methods/archive/stepper.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/normal.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

// The radius follows the ratio of a step's gain to the forecast one.
constexpr double first_radius = 0.7;
/// After ratio > poor_ratio it is the step's length, times `growth` if ratio > good_ratio and times
/// `leap` if |ratio - 1| < exact_error, but at least least_shrinking times what it was.
constexpr double poor_ratio = 0.05;
constexpr double good_ratio = 0.7;
constexpr double exact_error = 0.01;
constexpr double growth = 3;
constexpr double leap = 9;
constexpr double least_shrinking = 0.5;
/// The factor after a short step that failed.
constexpr double short_failure = 0.7;
/// ratio < wall_ratio: the step ran into a wall, and samples would not mend the model.
constexpr double wall_ratio = -1e3;

/// Residuals are mostly near linear, so their first samples are for exact slopes, not for a look
/// around. A wide one could land beyond a pole, in a basin that the user did not mean.
constexpr double opening_length = 0.003;

/// The exponent by which the shape follows the curvature in one step, at d = 5. Curvature that
/// comes from residuals or constraints says less about how far their models hold.
constexpr double value_shape_rate = 0.13;
constexpr double output_shape_rate = 0.09;

// The steps have stalled once credit < least credit, or radius < collapse * sound radius.
/// A step earns half a credit if low_ratio < ratio < high_ratio, and half if it is shorter than
/// inner_length. Along a kink or among ripples the steps creep: each ends at the ellipsoid's edge.
constexpr double inner_length = 0.9;
constexpr double low_ratio = 0.5;
constexpr double high_ratio = 3;
constexpr double first_credit = 0.65;
/// Generations make less use of residuals and constraints, so with those the steps persist.
constexpr double least_value_credit = 0.13;
constexpr double least_output_credit = 0.03;
constexpr double collapse = 1e-6;

/// A step is worth nothing if gain <= value_tolerance * |merit|, or if it moves no variable by more
/// than `resolutions` times its resolution or step_tolerance times its size.
constexpr double value_tolerance = 1e-13;
constexpr double resolutions = 100;
constexpr double step_tolerance = 1e-12;
/// Also if both are below this share of the first merit. Towards a flat minimum of 0, steps would
/// gain a share of what is left for ever.
constexpr double vanished_share = value_tolerance * value_tolerance;
/// Steps that fail with a gain and a loss below this share of the merit are lost in its rounding.
constexpr double rounding_share = 1e-10;
/// A gain of this share of the way to a target, or to the incumbent, may yet lead there.
constexpr double promising_share = 1e-3;
constexpr Index most_hopeless = 3;

}  // namespace

Stepper::Stepper(const Setup& setup, const Ellipsoid& start)
    : region(start),
      d(setup.dimension),
      seed_(setup.seed),
      resolution_(d),
      near_(*setup.archive, static_cast<const Box<double>*>(setup.box), d),
      count_(static_cast<Index>(setup.generation)) {
  for (Index j = 0; j < d; ++j) resolution_[j] = setup.start->at(j).resolution;
  region.radius = first_radius;
  begin();
  sound_radius_ = std::sqrt(real(d));
}

void Stepper::begin() {
  model_.forget_weights();
  next_ = Next::all_samples;
  samples_.resize(0, d);
  credit_ = first_credit;
  sound_radius_ = region.radius;
  ties_ = hopeless_ = lost_ = 0;
  confirming_ = false;
}

bool Stepper::plain() const {
  return near_.archive.residual_count + near_.archive.constraint_count == 0;
}

bool Stepper::stalled() const {
  return ties_ > d || credit_ < (plain() ? least_value_credit : least_output_credit) ||
         !(region.radius > collapse * sound_radius_);
}

Proposal Stepper::propose(double incumbent, Array<double>& point) {
  ++count_;
  length_ = 0;
  while (!stalled() && near_.look(region, model_.weights)) {
    centre_merit_ = near_.merit(near_.best, model_.weights);
    if (first_merit_ == 0) first_merit_ = centre_merit_;
    if (lost_ > 1 && near_.feasible(near_.best) && !nears_goal()) return Proposal::converged;
    if (samples_.rows() == 0) near_.locate(region);
    if (samples_.rows() > 0 || next_ != Next::step) {
      if (samples_.rows() == 0) plan_samples();
      if (samples_.rows() == 0) continue;
      point = take_sample();
      return Proposal::point;
    }
    const Worth worth = model_.find_step(near_, region.radius) ? judge_step() : Worth::unsound;
    if (worth == Worth::some) {
      length_ = model_.step.z.norm();
      if (outdone(incumbent)) return Proposal::outdone;
      point = near_.point(model_.step.z);
      adapt_shape();
      return Proposal::point;
    }
    if (worth == Worth::unsound) {
      region.radius /= 3;
      next_ = Next::some_samples;
      continue;
    }
    // A plateau is no minimum.
    if (ties_ >= d) break;
    if (confirming_) return Proposal::converged;
    plan_confirmation();
  }
  region.radius = std::max(region.radius, sound_radius_);
  return Proposal::generation;
}

bool Stepper::single_step(Array<double>& point) {
  if (!near_.look(region, model_.weights)) return false;
  near_.locate(region);
  if (!model_.find_step(near_, region.radius) || !(model_.forecast.gain > 0)) return false;
  point = near_.point(model_.step.z);
  return true;
}

void Stepper::plan_samples() {
  Vector chance(2 * d + 1);
  normal_range({seed_, static_cast<std::uint64_t>(count_), method_channel}, 0, chance.size(),
               chance.data());
  // Among many variables one sample mends little, and a step moves each of them only a little.
  const Index some = 1 + d * d / 400;
  // Nothing has been forecast before the first fit. A restart is there to look around.
  const bool opens_fit = near_.archive.residual_count > 0 && model_.forecast.gain == 0 &&
                         near_.archive.fresh == near_.archive.size;
  const double length = (opens_fit ? opening_length : 1) *
                        std::min(1.0, std::pow(10 / real(d), 0.7)) * std::exp(0.05 * chance[2 * d]);
  samples_ = near_.gaps(next_ == Next::all_samples ? d : some, 0.3 * length, chance.head(d));
  for (Index i = 0; i < samples_.rows(); ++i)
    samples_.row(i) *= std::copysign(length, chance[d + i]);
  // A step that failed among well spread points was too long.
  if (samples_.rows() == 0 && next_ == Next::some_samples) region.radius /= 2;
  if (samples_.rows() == 0 || next_ == Next::some_samples) next_ = Next::step;
}

Array<double> Stepper::take_sample() {
  Vector z = samples_.row(0);
  samples_ = samples_.bottomRows(samples_.rows() - 1).eval();
  if (!(near_.fit_in_bounds(region, z) > 0.2)) {
    region.radius /= 2;
    samples_.resize(0, d);
  }
  return near_.point(z);
}

double Stepper::variation() const {
  return model_.unit * (model_.step.slope + model_.step.curvature.norm());
}

bool Stepper::nears_goal() const {
  const double to_goal = model_.forecast.merit - near_.archive.goal;
  return to_goal > 0 && model_.forecast.gain > promising_share * to_goal;
}

Stepper::Worth Stepper::judge_step() const {
  const double gain = model_.forecast.gain;
  const double merit = model_.forecast.merit;
  const double length = model_.step.z.norm();
  const bool feasible = near_.feasible(near_.best);
  const bool vanished = std::abs(merit) + std::abs(gain) <= vanished_share * std::abs(first_merit_);
  if (feasible && vanished && !nears_goal()) return Worth::nothing;
  // On a plain slope a small gain only shows that the ellipsoid is small.
  const bool level = length < 0.5 || gain <= 0.01 * variation();
  if (feasible && level && !nears_goal()) {
    const Array<double> move = (near_.point(model_.step.z) - region.centre).abs();
    const bool moves =
        (move > resolutions * resolution_ && move > step_tolerance * region.centre.abs()).any();
    if (!moves || std::abs(gain) <= value_tolerance * std::abs(merit)) return Worth::nothing;
  }
  return gain > 0 && (length > 1e-6 || (length > 0 && !feasible)) ? Worth::some : Worth::unsound;
}

/// A sample in every direction: close, but with values that differ by far more than rounding.
void Stepper::plan_confirmation() {
  const double factor = std::sqrt(1e-9 * std::abs(centre_merit_) / (variation() + 1e-300));
  region.radius *= std::clamp(factor, 0.03, 1.0);
  sound_radius_ = std::min(sound_radius_, 1e3 * region.radius);
  confirming_ = true;
  near_.distances.setConstant(HUGE_VAL);
  next_ = Next::all_samples;
  plan_samples();
  next_ = Next::step;
}

bool Stepper::outdone(double incumbent) {
  const Forecast& forecast = model_.forecast;
  const bool hopeless =
      length_ < inner_length && forecast.gain < promising_share * (forecast.merit - incumbent);
  hopeless_ = hopeless ? hopeless_ + 1 : 0;
  return hopeless_ > most_hopeless;
}

void Stepper::adapt_shape() {
  const double rate =
      (plain() ? value_shape_rate : output_shape_rate) * std::min(1.3, std::pow(5 / real(d), 0.6));
  // Small curvatures are the least certain, and on a plain slope all of them are error.
  if (near_.archive.residual_count > 0) {
    region.round_off(model_.step.curvature, 0, 0.1, rate);
  } else {
    region.round_off(model_.step.curvature, 0.05 * model_.step.slope, 0.01, rate);
  }
}

void Stepper::observe(bool failed) {
  const ArchiveView& archive = near_.archive;
  const double merit = failed ? HUGE_VAL : near_.merit(archive.size - 1, model_.weights);
  ties_ = merit == centre_merit_ && archive.constraint_count == 0 ? ties_ + 1 : 0;
  const double ratio = length_ > 0 ? model_.forecast.ratio(merit) : 0;
  const bool predicted = ratio > low_ratio && ratio < high_ratio;
  const double earned = (predicted ? 0.5 : 0) + (length_ > 0 && length_ < inner_length ? 0.5 : 0);
  // Samples that were planned together count as one.
  if (samples_.rows() == 0) credit_ += (earned - credit_) / real(10 + 2 * std::min<Index>(d, 30));
  if (predicted) sound_radius_ = std::max(length_ * region.radius, sound_radius_ / 2);
  if (length_ > 0) {
    confirming_ = false;
    const double rounding = rounding_share * std::abs(centre_merit_);
    const bool lost = !(ratio > poor_ratio) && model_.forecast.gain <= rounding &&
                      merit - model_.forecast.merit <= rounding;
    lost_ = lost ? lost_ + 1 : 0;
    adapt_radius(ratio);
  } else if (failed) {
    region.radius /= 2;
  }
}

void Stepper::adapt_radius(double ratio) {
  if (ratio > poor_ratio) {
    double factor = ratio > good_ratio ? growth : 1;
    if (std::abs(ratio - 1) < exact_error) factor = leap;
    region.radius *= std::max(factor * std::min(length_, 1.0), least_shrinking);
    return;
  }
  next_ = Next::some_samples;
  if (!(ratio > wall_ratio)) {
    region.radius /= 2;
  } else if (length_ < 0.5) {
    region.radius *= short_failure;
  }
}

void Stepper::visit(StateVisitor& visitor) {
  region.visit(visitor);
  model_.visit(visitor, near_.archive.constraint_count);
  visitor.counter("count", count_);
  auto next = static_cast<Index>(next_);
  visitor.index("next", next, static_cast<Index>(Next::all_samples));
  next_ = static_cast<Next>(next);
  samples_.conservativeResize(std::min(visitor.count_of("samples", samples_.size()) / d, d), d);
  visitor("samples", samples_.data(), samples_.size());
  visitor("length", length_);
  visitor("centre_merit", centre_merit_);
  visitor("first_merit", first_merit_);
  visitor("credit", credit_);
  visitor("sound_radius", sound_radius_);
  visitor.counter("lost", lost_);
  visitor.counter("ties", ties_);
  visitor.counter("hopeless", hopeless_);
  visitor("confirming", confirming_);
}

}  // namespace natevo::detail::NATEVO_ISA
