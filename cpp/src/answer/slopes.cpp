#include "answer/slopes.hpp"

#include <algorithm>
#include <cmath>

#include "answer/nonnegative_fit.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// variables * outputs <= most_slopes: the fit of the multipliers takes about a second.
constexpr Index most_slopes = Index{1} << 20U;
/// gain <= negligible_gain * |value|: a valley of condition 1e8 could hide only 1e-4 behind it.
constexpr double negligible_gain = 1e-12;
/// misfit <= usual_bends * bend: the parabolas lack the mixed terms, which are of the same order.
/// At a kink the misfit is up to a thousand times the bend.
constexpr double usual_bends = 30;
/// least_stiff * |value| < bend of a jiggle < most_stiff * |value|. Above that, the value is 0 to
/// within the accuracy of x.
constexpr double least_stiff = 1e-6, most_stiff = 0.1;
/// slope <= most_imbalance * bend, over a step.
constexpr double most_imbalance = 1e-6;
/// A slope with no bend is taken to go on for this many units, which make the variable's scale.
constexpr double longest_slope = 1e5;

/// The first and the second order of a change, summed over variables.
struct Forecast {
  double slope = 0, bend = 0;

  void add(double unit_slope, double unit_bend, double units) {
    slope += unit_slope * units;
    bend += std::abs(unit_bend) * units * units;
  }
};

}  // namespace

Index Slopes::columns() const {
  return dimension() * std::ssize(centre_) <= most_slopes ? std::ssize(centre_) : 1;
}

void Slopes::reset(Index dimension, Readings centre) {
  centre_.assign(centre.begin(), centre.end());
  units_.assign(dimension, 1.0);
  slopes_.assign(dimension * columns(), 0.0);
  bends_ = slopes_;
  walled_ = false;
}

void Slopes::measure(Index j, const Probe& first, const Probe& second) {
  units_[j] = std::max(std::abs(first.offset), std::abs(second.offset));
  const double a = first.offset / units_[j];
  const double b = second.offset / units_[j];
  for (Index k = 0; k < columns(); ++k) {
    const double to_a = (first.readings[k] - centre_[k]) / a;
    const double to_b = (second.readings[k] - centre_[k]) / b;
    bends_[j * columns() + k] = (to_a - to_b) / (a - b);
    slopes_[j * columns() + k] = to_a - a * bend(j, k);
  }
}

void Slopes::measure(Index j, const Probe& only) {
  units_[j] = std::abs(only.offset);
  for (Index k = 0; k < columns(); ++k) {
    slopes_[j * columns() + k] = (only.readings[k] - centre_[k]) * units_[j] / only.offset;
    bends_[j * columns() + k] = 0;
  }
  walled_ = true;
}

Index Slopes::sharpest() const {
  Index found = 0;
  for (Index j = 0; j < dimension(); ++j) {
    if (std::abs(bend(j, 0)) > std::abs(bend(found, 0))) found = j;
  }
  return found;
}

/// Of the output itself, of the terms that it sums, and of residuals that it squares.
double Slopes::rounding(std::span<const Place> places, Index column) const {
  double terms = std::abs(centre_[column]);
  double squares = 0;
  for (Index j = 0; j < dimension(); ++j) {
    const double size = std::abs(places[j].x) / units_[j];
    terms += std::abs(slope(j, column)) * size;
    squares += std::abs(bend(j, column)) * size * size;
  }
  return 2 * Limits<double>::rounding * (terms + std::sqrt(std::abs(centre_[column]) * squares));
}

std::vector<Slopes::Limit> Slopes::active_limits(std::span<const Place> places) const {
  std::vector<Limit> limits;
  for (Index k = 1; k < columns(); ++k) {
    double reach = 0;
    double negligible = outputs_.tolerances()[k - 1];
    for (Index j = 0; j < dimension(); ++j) {
      reach += std::abs(slope(j, k));
      negligible += std::abs(slope(j, k)) * places[j].accuracy / units_[j];
    }
    for (const Limit limit : {Limit{k, 1, centre_[k] - outputs_.low()[k - 1] - negligible},
                              Limit{k, -1, outputs_.high()[k - 1] - centre_[k] - negligible}}) {
      if (limit.room < reach) limits.push_back(limit);
    }
  }
  if (!limits.empty()) fit_multipliers(places, limits);
  return limits;
}

/// At a minimum, the slope of the value is a positive sum of those of the limits and the bounds.
void Slopes::fit_multipliers(std::span<const Place> places, std::span<Limit> limits) const {
  std::vector<std::vector<double>> normals;
  const auto slopes_of = [&](Index column, double sign) {
    std::vector<double> found(dimension());
    for (Index j = 0; j < dimension(); ++j) found[j] = sign * slope(j, column);
    return found;
  };
  for (const Limit& limit : limits) normals.push_back(slopes_of(limit.column, limit.sign));
  for (Index j = 0; j < dimension() && std::ssize(normals) * dimension() < most_slopes; ++j) {
    const double below = places[j].x - places[j].low;
    const double above = places[j].high - places[j].x;
    if (std::min(below, above) < units_[j] / 2)
      normals.emplace_back(dimension())[j] = below < above ? 1 : -1;
  }
  const std::vector<double> weights = nonnegative_fit(normals, slopes_of(0, 1));
  for (std::size_t k = 0; k < limits.size(); ++k) limits[k].multiplier = weights[k];
}

Slopes::Assessment Slopes::assess(std::span<const Place> places, Readings jiggled,
                                  Index lone) const {
  const std::vector<Limit> limits = active_limits(places);
  const auto lagrangian = [&](const auto& output) {
    double sum = output(0);
    for (const Limit& limit : limits) sum -= limit.multiplier * limit.sign * output(limit.column);
    return sum;
  };
  Assessment found{.walled = walled_};
  const double value_rounding = rounding(places, 0);
  double blur = value_rounding;
  double gain = 0;
  for (const Limit& limit : limits) {
    if (!(limit.multiplier > 0)) continue;
    blur += limit.multiplier * rounding(places, limit.column);
    gain += limit.multiplier * std::max(limit.room, 0.0);
    found.gain_from_tolerance += limit.multiplier * outputs_.tolerances()[limit.column - 1];
  }

  // What the jiggles should do to the Lagrangian, and the first to the value.
  Forecast all;
  Forecast alone;
  Forecast value;
  for (Index j = 0; j < dimension(); ++j) {
    const Place& place = places[j];
    const double g = lagrangian([&](Index k) { return slope(j, k); });
    const double b = std::abs(lagrangian([&](Index k) { return bend(j, k); }));
    const double t = place.jiggle / units_[j];
    all.add(g, b, t);
    if (j == lone) alone.add(g, b, t);
    value.add(slope(j, 0), bend(j, 0), t);

    const double real_slope = std::abs(g) - 4 * blur;
    if (!(real_slope <= most_imbalance * b)) found.balanced = false;
    if (real_slope <= 0) continue;
    const double room = (g > 0 ? place.x - place.low : place.high - place.x) / units_[j];
    const double distance = std::min({real_slope / (2 * b), room, longest_slope});
    if (distance > place.accuracy / units_[j]) gain += (real_slope - b * distance) * distance;
  }

  const double negligible = negligible_gain * std::abs(centre_[0]);
  const auto change = [&](std::size_t jiggle, Index k) {
    return jiggled[jiggle * centre_.size() + k] - centre_[k];
  };
  const double scatter = std::abs(change(1, 0) - 2 * change(0, 0));
  if (scatter > 2 * usual_bends * value.bend + 4 * value_rounding + negligible)
    found.noise = scatter;
  found.rounded = change(0, 0) == 0 && std::abs(value.slope) + value.bend > 10 * value_rounding;
  const auto meets = [&](std::size_t jiggle, const Forecast& forecast) {
    const double misfit = lagrangian([&](Index k) { return change(jiggle, k); }) - forecast.slope;
    return std::abs(misfit) <= usual_bends * forecast.bend + 4 * blur + negligible;
  };
  const bool predicted = !walled_ && meets(0, all) && meets(2, alone);
  found.stiff = predicted && value.bend > least_stiff * std::abs(centre_[0]) &&
                value.bend < most_stiff * std::abs(centre_[0]);
  found.balanced = found.balanced && !walled_ && !predicted;
  found.rounding = value_rounding;
  found.smooth_minimum = predicted && found.noise == 0 && !found.rounded && std::isfinite(blur) &&
                         gain <= negligible + 2 * found.gain_from_tolerance;
  return found;
}

void Slopes::visit(StateVisitor& visitor, Index dimension) {
  if (visitor.loading()) reset(dimension, std::vector<double>(1 + outputs_.constraint_count()));
  visit_fixed(visitor, "centre", centre_);
  visit_fixed(visitor, "units", units_);
  visit_fixed(visitor, "slopes", slopes_);
  visit_fixed(visitor, "bends", bends_);
  visitor("walled", walled_);
}

}  // namespace natevo::detail
