#include "answer/probes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "shared/fields.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {
namespace {

/// accuracy = finest_accuracy * scale, unless tol is larger: smooth values resolve x no better.
constexpr double finest_accuracy = 1e-8;
/// step = step_share * scale balances the rounding of a central difference against its third order.
/// With tol it is steps_per_tol * tol, up to widest_step_share.
constexpr double step_share = 1e-5, steps_per_tol = 10, widest_step_share = 0.03;
constexpr double jiggles_per_step = 1e3;
constexpr Index jiggle_count = 3;
constexpr std::array line_shares{0.5, 0.01, 0.005};
/// So close to the centre, a slope or a hill has risen by less than this share of its halfway rise.
constexpr double hill_share = 0.05;
constexpr double step_growth = 100;
/// step > longest_step * max(scale, 1): the objective does not use this variable.
constexpr double longest_step = 1e12;
/// change <= max(faintest_change * |value|, faintest_noises * noise): the step made no difference.
constexpr double faintest_change = 1e-11, faintest_noises = 8;
/// One side rises by wall_ratio times the other: a penalty, which stands for a failure.
constexpr double wall_ratio = 1e6;

Index alternatives(const Problem& problem, Index i) { return std::llround(problem.bounds(i).high); }

}  // namespace

Probes::Probes(const Problem& problem, const Space& space)
    : problem_(problem), space_(space), slopes_(problem.outputs), uncertainty_(problem, space) {}

void Probes::surround(const Answer& answer, Index generation) {
  Witness centre = answer.witness();
  centre_ = std::move(centre.point);
  first_ = std::move(centre.constraints);
  first_.resize(problem_.outputs.constraint_count(), std::nan(""));
  uncertainty_.surround(answer.residuals(), first_);
  first_.insert(first_.begin(), centre.estimate.quality.value);
  slopes_.reset(space_.dimension(), first_);
  jiggled_.clear();
  for (Index k = 0; k < jiggle_count; ++k)
    jiggled_.insert(jiggled_.end(), first_.begin(), first_.end());
  axes_.clear();
  for (Index j = 0; j < space_.dimension(); ++j)
    axes_.push_back({.step = first_step(j), .lowest = centre_value()});
  open_.resize(axes_.size());
  std::iota(open_.begin(), open_.end(), 0);
  round_ = Round::all_variables;
  generation_ = generation;
  done_ = 0;
  gaining_width_ = 0;
  varied_ = jumped_ = false;
}

void Probes::aim_at(std::span<const double> other) {
  other_.assign(other.begin(), other.end());
  if (!std::ranges::all_of(other, [](double x) { return std::isfinite(x); })) other_ = centre_;
  round_ = Round::line;
  done_ = 0;
  roughness_ = 0;
}

double Probes::first_step(Index j) const {
  if (space_.is_integer(j)) return 1;
  const double share = std::clamp(steps_per_tol * problem_.tol(), step_share, widest_step_share);
  const double rounding =
      problem_.single_precision() ? Limits<float>::rounding : Limits<double>::rounding;
  return std::max(share * scale(j), jiggles_per_step * 4 * rounding * std::abs(centre(j)));
}

double Probes::jiggle(Index j) const {
  if (space_.is_integer(j)) return 0;
  const Stream stream{problem_.seed(), static_cast<std::uint64_t>(generation_), check_channel};
  const double u = random_uniform(stream, j) - 0.5;
  const double side = axes_[j].open_side != 0 ? axes_[j].open_side : u;
  // Of unequal lengths, since ridges tend to run along diagonals.
  return std::copysign(0.5 + 2 * std::abs(u), side) * first_step(j) / jiggles_per_step;
}

double Probes::stepped(Index j, Index second) const {
  const auto [low, high] = problem_.bounds(space_.variable(j));
  const double below = centre(j) - low;
  const double above = high - centre(j);
  const double step = axes_[j].step;
  if (std::min(below, above) > step / step_growth)
    return space_.nearest(j, centre(j) + (second == 0 ? step : -step));
  const double inward = std::min(step, std::max(below, above) / 2) * (below < above ? 1 : -1);
  return space_.nearest(j, centre(j) + (second == 0 ? inward : 2 * inward));
}

Index Probes::round_size() const {
  if (round_ == Round::line) return std::ssize(line_shares);
  if (round_ == Round::jiggles) return jiggle_count;
  Index size = 2 * std::ssize(open_);
  if (round_ == Round::longer_steps) return size;
  for (const Index i : space_.choices()) size += alternatives(problem_, i);
  return size;
}

void Probes::move(Index probe, std::span<double> point) const {
  if (round_ == Round::jiggles && probe == jiggle_count - 1) {
    point[space_.variable(lone_)] = space_.nearest(lone_, centre(lone_) + jiggle(lone_));
  } else if (round_ == Round::jiggles || probe >= round_size()) {
    const auto times = static_cast<double>(probe + 1);
    for (Index j = 0; j < space_.dimension(); ++j)
      point[space_.variable(j)] = space_.nearest(j, centre(j) + times * jiggle(j));
  } else if (round_ == Round::line) {
    for (Index j = 0; j < space_.dimension(); ++j) {
      const Index i = space_.variable(j);
      point[i] = space_.nearest(j, point[i] + line_shares.at(probe) * (other_[i] - point[i]));
    }
  } else if (probe < 2 * std::ssize(open_)) {
    const Index j = open_[probe / 2];
    point[space_.variable(j)] = stepped(j, probe % 2);
  } else {
    Index k = probe - 2 * std::ssize(open_);
    auto choice = space_.choices().begin();
    for (; k >= alternatives(problem_, *choice); ++choice) k -= alternatives(problem_, *choice);
    const auto other = static_cast<double>(k);
    point[*choice] = other < point[*choice] ? other : other + 1;
  }
}

void Probes::write(Index row, Buffer out) const {
  std::vector<double> point = centre_;
  move(done_ + row, point);
  store(point, out);
}

void Probes::points(Index /*generation*/, Index first, Index count, Buffer out) {
  for (Index row = first; row < first + count; ++row) {
    write(row, out);
    std::visit([&](auto*& at) { at += problem_.size(); }, out);
  }
}

void Probes::record(const Outcomes& outcomes, Index row) {
  const Quality quality = outcomes.quality(row);
  std::vector<double> readings{quality.value};
  for (const double value : outcomes.constraints()[row]) readings.push_back(value);
  varied_ = varied_ || (quality.exists() && quality.value != centre_value());
  const Index probe = done_++;
  if (round_ == Round::line) {
    if (probe == 0) halfway_value_ = quality.feasible ? quality.value : HUGE_VAL;
    const double slope = hill_share * std::max(halfway_value_ - centre_value(), 0.0);
    if (probe > 0 && quality.exists())
      roughness_ = std::max(roughness_, quality.value - centre_value() - slope);
  } else if (round_ == Round::jiggles) {
    std::ranges::copy(readings, jiggled_.begin() + probe * std::ssize(readings));
  } else if (probe < 2 * std::ssize(open_)) {
    const Index j = open_[probe / 2];
    const double offset = stepped(j, probe % 2) - centre(j);
    if (probe % 2 == 0) {
      uncertainty_.note_first(offset, outcomes, row);
      first_ = std::move(readings);
      first_feasible_ = quality.feasible;
    } else {
      uncertainty_.note_second(j, offset, outcomes, row);
      finish_pair(j, readings, quality.feasible);
    }
  }
}

void Probes::finish_pair(Index j, Readings second, bool second_feasible) {
  Axis& axis = axes_[j];
  const Slopes::Probe a{stepped(j, 0) - centre(j), first_};
  const Slopes::Probe b{stepped(j, 1) - centre(j), second};
  const double change_a = std::abs(first_[0] - centre_value());
  const double change_b = std::abs(second[0] - centre_value());
  const Slopes::Probe& gentler = change_a < change_b ? a : b;
  const bool wall = std::max(change_a, change_b) >
                    wall_ratio * std::max(std::min(change_a, change_b),
                                          faintest_change * std::abs(centre_value()));
  if (axis.measured == 0 && !space_.is_integer(j))
    wall ? slopes_.measure(j, gentler) : slopes_.measure(j, a, b);
  for (std::size_t k = 0; k < second.size(); ++k) {
    const double at_centre = slopes_.centre()[k];
    const double change = std::abs(first_[k] - at_centre) + std::abs(second[k] - at_centre);
    if (change > faintest_change * std::abs(at_centre)) axis.measured = 1;
  }

  const Axis before = axis;
  axis.most_change = std::max(change_a, change_b);
  axis.least_change =
      std::min(first_feasible_ ? change_a : HUGE_VAL, second_feasible ? change_b : HUGE_VAL);
  const double lowest =
      std::min(first_feasible_ ? first_[0] : HUGE_VAL, second_feasible ? second[0] : HUGE_VAL);
  axis.gain = axis.lowest - lowest;
  axis.lowest = std::min(axis.lowest, lowest);

  if (round_ == Round::all_variables) {
    if (wall || a.offset * b.offset > 0) axis.open_side = std::copysign(1.0, gentler.offset);
    return;
  }
  const double faintest = std::max(faintest_change * std::abs(centre_value()), noise_);
  if (axis.gain > faintest) {
    axis.reach = axis.step;
    gaining_width_ = std::max(gaining_width_, axis.step / scale(j) / 2);
  }
  if (before.most_change <= faintest && axis.most_change > faintest)
    axis.reach = std::max(axis.reach, axis.step > scale(j) ? axis.step : axis.step / step_growth);
  // A parabola would have grown by the square of the step.
  const auto jumps = [&](double from, double to) {
    const double least = std::max(from, Limits<double>::rounding * std::abs(centre_value()));
    return from <= faintest && to > 2 * step_growth * step_growth * least && to < HUGE_VAL;
  };
  jumped_ = jumped_ || jumps(before.most_change, axis.most_change) ||
            jumps(before.least_change, axis.least_change);
}

bool Probes::wants_longer_step(Index j, double faintest) const {
  const Axis& axis = axes_[j];
  const auto [low, high] = problem_.bounds(space_.variable(j));
  const double limit =
      std::min({std::max(centre(j) - low, high - centre(j)), longest_step * std::max(scale(j), 1.0),
                problem_.single_precision() ? Limits<float>::farthest : HUGE_VAL});
  return axis.step < limit && (uncertainty_.wants_longer_step(j) || axis.least_change <= faintest ||
                               axis.gain > faintest);
}

bool Probes::begin_next_round() {
  done_ = 0;
  if (round_ == Round::all_variables && space_.has_reals()) {
    round_ = Round::jiggles;
    lone_ = slopes_.sharpest();
    return true;
  }
  if (round_ != Round::longer_steps) {
    const Slopes::Assessment found = assess();
    noise_ = found.noise < HUGE_VAL ? faintest_noises * found.noise : 0.0;
    // At a kink, noise can hide within the blur, and pass for the effect of a step.
    if (!found.smooth_minimum && space_.has_reals()) noise_ = std::max(noise_, blur());
  }
  round_ = Round::longer_steps;
  const double faintest = std::max(faintest_change * std::abs(centre_value()), noise_);
  std::erase_if(open_, [&](Index j) { return !wants_longer_step(j, faintest); });
  for (const Index j : open_) axes_[j].step *= step_growth;
  return !open_.empty();
}

Slopes::Assessment Probes::assess() const {
  std::vector<Slopes::Place> places;
  for (Index j = 0; j < space_.dimension(); ++j) {
    const auto [low, high] = problem_.bounds(space_.variable(j));
    const double accuracy = std::max(finest_accuracy, problem_.tol()) * scale(j);
    places.push_back({centre(j), low, high, accuracy, jiggle(j)});
  }
  return slopes_.assess(places, jiggled_, lone_);
}

double Probes::blur() const {
  double most = 0;
  for (const double value : {jiggled_[0], jiggled_[jiggled_.size() / jiggle_count]}) {
    if (value < HUGE_VAL) most = std::max(most, std::abs(value - centre_value()));
  }
  return most;
}

void Probes::visit(StateVisitor& visitor) {
  const Index d = space_.dimension();
  const Index outputs = 1 + problem_.outputs.constraint_count();
  centre_.resize(problem_.size());
  other_.resize(problem_.size());
  axes_.resize(d);
  first_.resize(outputs);
  jiggled_.resize(jiggle_count * outputs);
  visit_enum(visitor, "round", round_, Round::line);
  visit_sized(visitor, "open", open_);
  expect_consistent(std::ranges::all_of(open_, [&](Index j) { return j >= 0 && j < d; }), "open");
  expect_consistent(round_ != Round::jiggles || space_.has_reals(), "round");
  visitor.index("done", done_, round_size());
  visitor.counter("generation", generation_);
  visit_fixed(visitor, "point", centre_);
  visit_fixed(visitor, "other", other_);
  visitor.array("axes", StateVisitor::Type::float64, axes_.data(), d * Index{sizeof(Axis) / 8});
  slopes_.visit(visitor, d);
  visit_part(visitor, "uncertainty", uncertainty_);
  visit_fixed(visitor, "first", first_);
  visit_fixed(visitor, "jiggled", jiggled_);
  visitor("first_feasible", first_feasible_);
  visitor("varied", varied_);
  visitor("jumped", jumped_);
  visitor("gaining_width", gaining_width_);
  visitor.index("lone", lone_, std::max<Index>(d - 1, 0));
  visitor("roughness", roughness_);
  visitor("noise", noise_);
  visitor("halfway_value", halfway_value_);
}

}  // namespace natevo::detail
