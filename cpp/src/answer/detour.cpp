#include "answer/detour.hpp"

#include <algorithm>
#include <cmath>

namespace natevo::detail {
namespace {

/// distance >= far_steps * the first step of a probe: well outside what the probes have seen.
constexpr double far_steps = 100;
/// change per first step < weak_change * the strongest change that a first step made.
constexpr double weak_change = 1e-3;
/// Its margin widens an integer as needed.
constexpr double least_integer_spread = 0.1;

double travelled(const Probes& probes, Index j) {
  return probes.axis(j).measured != 0 ? std::abs(probes.other(j) - probes.centre(j)) : 0.0;
}

/// A tiny start may only stand for 0. Such a variable changes the value far less than the others
/// do, and gets the scale at which it would keep up with them.
double questioned_scale(const Probes& probes, Index j, double strongest) {
  const Probes::Axis& axis = probes.axis(j);
  const double scale = probes.scale(j);
  const double steps = axis.step / probes.first_step(j);
  const bool weak = axis.most_change < std::min(weak_change * steps, 1.0) * strongest;
  if (!weak || axis.most_change == 0) return scale;
  const double growth = steps * std::sqrt(strongest / axis.most_change);
  return std::max(scale, std::min(growth * scale, 1.0));
}

}  // namespace

double least_width(const Space& space, const Probes& probes) {
  double width = 0;
  for (Index j = 0; j < space.dimension(); ++j) {
    if (!space.is_integer(j))
      width = std::max(width, far_steps * probes.first_step(j) / probes.scale(j));
  }
  return width;
}

std::vector<double> detour_spreads(const Space& space, const Probes& probes, double width) {
  double strongest = 0;
  for (Index j = 0; j < space.dimension(); ++j) {
    const Probes::Axis& axis = probes.axis(j);
    if (!space.is_integer(j) && axis.step == probes.first_step(j) && axis.open_side == 0)
      strongest = std::max(strongest, axis.most_change < HUGE_VAL ? axis.most_change : 0.0);
  }
  std::vector<double> found;
  for (Index j = 0; j < space.dimension(); ++j) {
    const double scale = space.is_log(j) ? probes.scale(j) : questioned_scale(probes, j, strongest);
    const double least = space.is_integer(j) ? least_integer_spread : 0.0;
    const double spread = std::max({width * scale, probes.axis(j).reach / 2, least});
    found.push_back(space.is_log(j) ? std::log1p(spread / probes.centre(j)) : spread);
  }
  return found;
}

void displace(const Space& space, const Probes& probes, std::span<const double> spreads,
              double share, const Stream& stream, std::span<double> point) {
  for (Index j = 0; j < space.dimension(); ++j) {
    if (space.is_integer(j)) continue;
    const double u = share * (2 * random_uniform(stream, j) - 1);
    const double side = probes.axis(j).open_side;
    const double move = spreads[j] * (side != 0 ? side * std::abs(u) : u);
    double& x = point[space.variable(j)];
    x = space.nearest(j, space.is_log(j) ? x * std::exp(move) : x + move);
  }
}

double detour_distance(const Space& space, const Probes& probes) {
  double most = 0;
  for (Index j = 0; j < space.dimension(); ++j) {
    if (!space.is_integer(j)) most = std::max(most, travelled(probes, j) / probes.scale(j));
  }
  return most;
}

std::vector<std::int64_t> moved_variables(const Space& space, const Probes& probes) {
  std::vector<std::int64_t> found;
  for (Index j = 0; j < space.dimension(); ++j) {
    if (travelled(probes, j) > far_steps * probes.first_step(j)) found.push_back(space.variable(j));
  }
  return found;
}

}  // namespace natevo::detail
