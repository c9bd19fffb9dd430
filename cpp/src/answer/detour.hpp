// Where a search of the check starts, and how far from the point it has ended. A width or a
// distance is a share of the variables' scales.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "answer/probes.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {

/// The least width at which a search has room above the rounding of the variables.
double least_width(const Space& space, const Probes& probes);
/// The standard deviations for that width, or as wide as the steps that made no difference. In the
/// units of the coordinates.
std::vector<double> detour_spreads(const Space& space, const Probes& probes, double width);
/// Moves each real variable by up to `share` times its spread, away from any wall.
void displace(const Space& space, const Probes& probes, std::span<const double> spreads,
              double share, const Stream& stream, std::span<double> point);

/// The largest distance in a real variable that matters.
double detour_distance(const Space& space, const Probes& probes);
/// The variables that matter, and in which the search has ended well away from the point.
std::vector<std::int64_t> moved_variables(const Space& space, const Probes& probes);

}  // namespace natevo::detail
