#include "answer/probes.hpp"

#include <algorithm>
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
  jiggled_ = first_;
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

void Probes::aim_halfway(std::span<const double> other) {
  halfway_ = centre_;
  for (Index j = 0; j < space_.dimension(); ++j) {
    const double x = centre(j) / 2 + other[space_.variable(j)] / 2;
    if (std::isfinite(x)) halfway_[space_.variable(j)] = space_.nearest(j, x);
  }
  round_ = Round::halfway;
  done_ = 0;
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
  const double side = axes_[j].open_side != 0           ? axes_[j].open_side
                      : random_uniform(stream, j) < 0.5 ? -1
                                                        : 1;
  return side * first_step(j) / jiggles_per_step;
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
  if (round_ == Round::halfway) return 1;
  if (round_ == Round::jiggles) return 2;
  Index size = 2 * std::ssize(open_);
  if (round_ == Round::longer_steps) return size;
  for (const Index i : space_.choices()) size += alternatives(problem_, i);
  return size;
}

void Probes::move(Index probe, std::span<double> point) const {
  if (round_ == Round::jiggles || probe >= round_size()) {
    const auto times = static_cast<double>(probe + 1);
    for (Index j = 0; j < space_.dimension(); ++j)
      point[space_.variable(j)] = space_.nearest(j, centre(j) + times * jiggle(j));
  } else if (round_ == Round::halfway) {
    std::ranges::copy(halfway_, point.begin());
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
  if (round_ == Round::halfway) {
    halfway_value_ = quality.feasible ? quality.value : HUGE_VAL;
  } else if (round_ == Round::jiggles) {
    std::ranges::copy(readings, jiggled_.begin() + probe * std::ssize(readings));
  } else if (probe < 2 * std::ssize(open_)) {
    const Index j = open_[probe / 2];
    const double offset = stepped(j, probe % 2) - centre(j);
    if (probe % 2 == 0) {
      uncertainty_.note_first(offset, outcomes, row);
      first_ = readings;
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
  if (axis.measured == 0 && !space_.is_integer(j)) slopes_.measure(j, a, b);
  for (std::size_t k = 0; k < second.size(); ++k) {
    const double at_centre = slopes_.centre()[k];
    const double change = std::abs(first_[k] - at_centre) + std::abs(second[k] - at_centre);
    if (change > faintest_change * std::abs(at_centre)) axis.measured = 1;
  }

  const double change_a = std::abs(first_[0] - centre_value());
  const double change_b = std::abs(second[0] - centre_value());
  const double before = std::exchange(axis.most_change, std::max(change_a, change_b));
  axis.least_change =
      std::min(first_feasible_ ? change_a : HUGE_VAL, second_feasible ? change_b : HUGE_VAL);
  const double lowest =
      std::min(first_feasible_ ? first_[0] : HUGE_VAL, second_feasible ? second[0] : HUGE_VAL);
  axis.gain = axis.lowest - lowest;
  axis.lowest = std::min(axis.lowest, lowest);

  if (round_ == Round::all_variables) {
    const bool one_sided = a.offset * b.offset > 0;
    if (one_sided || axis.most_change > wall_ratio * std::min(change_a, change_b))
      axis.open_side = std::copysign(1.0, change_a < change_b ? a.offset : b.offset);
    return;
  }
  const double faintest = std::max(faintest_change * std::abs(centre_value()), noise_);
  if (axis.gain > faintest) {
    axis.reach = axis.step;
    gaining_width_ = std::max(gaining_width_, axis.step / scale(j) / 2);
  }
  if (before > faintest || axis.most_change <= faintest) return;
  axis.reach = std::max(axis.reach, axis.step / step_growth);
  // A parabola would have grown by the square of the step.
  const double smooth = step_growth * step_growth *
                        std::max(before, Limits<double>::rounding * std::abs(centre_value()));
  jumped_ = jumped_ || axis.most_change > 2 * smooth;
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
    return true;
  }
  if (round_ != Round::longer_steps) {
    const double noise = assess().noise;
    noise_ = noise < HUGE_VAL ? faintest_noises * noise : 0.0;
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
  return slopes_.assess(places, jiggled_);
}

double Probes::blur() const {
  double most = 0;
  for (const double value : {jiggled_[0], jiggled_[jiggled_.size() / 2]}) {
    if (value < HUGE_VAL) most = std::max(most, std::abs(value - centre_value()));
  }
  return most;
}

double Probes::least_width() const {
  double width = 0;
  for (Index j = 0; j < space_.dimension(); ++j) {
    if (!space_.is_integer(j)) width = std::max(width, step_growth * first_step(j) / scale(j));
  }
  return width;
}

std::vector<double> Probes::spreads(double width) const {
  std::vector<double> found;
  for (Index j = 0; j < space_.dimension(); ++j) {
    const double least = space_.is_integer(j) ? 0.1 : 0.0;
    const double spread = std::max({width * scale(j), axes_[j].reach / 2, least});
    found.push_back(space_.is_log(j) ? std::log1p(spread / centre(j)) : spread);
  }
  return found;
}

std::vector<double> Probes::displaced(std::vector<double> point, std::span<const double> spreads,
                                      double share, Index generation) const {
  const Stream stream{problem_.seed(), static_cast<std::uint64_t>(generation), check_channel};
  for (Index j = 0; j < space_.dimension(); ++j) {
    if (space_.is_integer(j)) continue;
    const double u = share * (2 * random_uniform(stream, j) - 1);
    const double move =
        spreads[j] * (axes_[j].open_side != 0 ? axes_[j].open_side * std::abs(u) : u);
    double& x = point[space_.variable(j)];
    x = space_.nearest(j, space_.is_log(j) ? x * std::exp(move) : x + move);
  }
  return point;
}

void Probes::visit(StateVisitor& visitor) {
  const Index d = space_.dimension();
  const Index outputs = 1 + problem_.outputs.constraint_count();
  centre_.resize(problem_.size());
  halfway_.resize(problem_.size());
  axes_.resize(d);
  first_.resize(outputs);
  jiggled_.resize(2 * outputs);
  visit_enum(visitor, "round", round_, Round::halfway);
  visit_sized(visitor, "open", open_);
  expect_consistent(std::ranges::all_of(open_, [&](Index j) { return j >= 0 && j < d; }), "open");
  visitor.index("done", done_, round_size());
  visitor.counter("generation", generation_);
  visit_fixed(visitor, "point", centre_);
  visit_fixed(visitor, "halfway", halfway_);
  visitor.array("axes", StateVisitor::Type::float64, axes_.data(), d * Index{sizeof(Axis) / 8});
  slopes_.visit(visitor, d);
  visit_part(visitor, "uncertainty", uncertainty_);
  visit_fixed(visitor, "first", first_);
  visit_fixed(visitor, "jiggled", jiggled_);
  visitor("first_feasible", first_feasible_);
  visitor("varied", varied_);
  visitor("jumped", jumped_);
  visitor("gaining_width", gaining_width_);
  visitor("noise", noise_);
  visitor("halfway_value", halfway_value_);
}

}  // namespace natevo::detail
