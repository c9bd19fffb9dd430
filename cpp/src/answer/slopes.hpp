#pragma once

#include <span>
#include <vector>

#include "problem/space.hpp"

namespace natevo::detail {

/// The outputs of one evaluation: the value to be minimised, and then the constraints.
using Readings = std::span<const double>;

/// A parabola along each real variable for each output, through a point and two probes. They show
/// whether the point is a smooth minimum within its bounds and constraints.
class Slopes {
 public:
  /// One variable at the point, in the user's units.
  struct Place {
    double x, low, high;
    /// The error of x that does not matter.
    double accuracy;
    /// Its step in a tiny move of all variables at once.
    double jiggle;
  };
  struct Probe {
    double offset;
    Readings readings;
  };
  struct Assessment {
    /// The jiggles went as the parabolas predict, and those leave nothing to gain.
    bool smooth_minimum = false;
    /// Each variable rises alike to both sides, as at the tip of a norm and hardly anywhere else.
    bool balanced = true;
    /// A probe has failed, or met a penalty.
    bool walled = false;
    /// By how much the value scatters, if that is more than rounding.
    double noise = 0;
    /// A jiggle that should have changed the value did not.
    bool rounded = false;
    /// The value is not 0, but the rounding of x alone blurs it too much to show a valley's slope.
    bool stiff = false;
    /// The rounding error of the value, at most.
    double rounding = 0;
    /// What the value gains from the tolerances of the active constraints.
    double gain_from_tolerance = 0;
  };

  /// Refers to the outputs.
  explicit Slopes(const Outputs& outputs) : outputs_(outputs) {}

  void reset(Index dimension, Readings centre);
  Readings centre() const { return centre_; }
  void measure(Index j, const Probe& first, const Probe& second);
  /// Where the other side is a wall.
  void measure(Index j, const Probe& only);
  /// The variable along which the value bends most.
  Index sharpest() const;
  /// `jiggled` has the readings after a jiggle, after twice that, and after one of `lone` alone.
  Assessment assess(std::span<const Place> places, Readings jiggled, Index lone) const;

  void visit(StateVisitor& visitor, Index dimension);

 private:
  /// A limit of a constraint that lies within one probe's step.
  struct Limit {
    Index column;
    /// sign * constraint must not fall by more than `room`.
    double sign, room;
    double multiplier = 0;
  };

  Index dimension() const { return std::ssize(units_); }
  /// Beyond a size that the multipliers can be found for, only the value has parabolas.
  Index columns() const;
  double slope(Index j, Index column) const { return slopes_[j * columns() + column]; }
  double bend(Index j, Index column) const { return bends_[j * columns() + column]; }
  double rounding(std::span<const Place> places, Index column) const;
  std::vector<Limit> active_limits(std::span<const Place> places) const;
  void fit_multipliers(std::span<const Place> places, std::span<Limit> limits) const;

  const Outputs& outputs_;
  std::vector<double> centre_;
  /// An output changes by slope t + bend t^2 over t units. A row for each variable.
  std::vector<double> units_, slopes_, bends_;
  bool walled_ = false;
};

}  // namespace natevo::detail
