#pragma once

#include "methods/archive/ellipsoid.hpp"
#include "methods/archive/model_step.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// How many of the archive's rows the steps look at.
constexpr Index neighbourhood_rows(Index d) { return d < 60 ? 300 : 5 * d; }

/// The search's latest evaluations, the bounds and the linear constraints, as seen from the best
/// point in the coordinates z of an ellipsoid. It holds nothing that outlasts a step.
class Neighbourhood {
 public:
  /// `box` may be null.
  Neighbourhood(const ArchiveView& view, const Box<double>* box, Index dimension);

  /// The value plus the length of the constraints' weighted excess. Without weights, the value.
  double merit(Index row, const Vector& weights) const;
  bool feasible(Index row) const;
  /// Centres the ellipsoid on the row of least merit, or on the nearest one if constraints have no
  /// weights yet. Returns false if there is none.
  bool look(Ellipsoid& region, const Vector& weights);

  /// Sets Z and the distances, after look().
  void locate(const Ellipsoid& region);

  /// The nearest point to z within the bounds.
  Array<double> point(const Vector& z) const;
  /// Replaces z by the nearest point within the bounds to z or to -z, whichever loses less of its
  /// direction. Returns the share that is left.
  double fit_in_bounds(const Ellipsoid& region, Vector& z) const;
  /// The bounds that cut the unit ball.
  Fence fence() const;
  /// The gradient of linear constraint k.
  Vector linear_gradient(Index k) const;
  /// Up to `most` unit vectors, as rows, along which no nearby point lies. Points that are closer
  /// than `closest` count less. `chance` breaks ties.
  Matrix gaps(Index most, double closest, const Vector& chance) const;

  const ArchiveView& archive;
  /// The archive's rows from `first` on are in view, and `best` is the centre.
  Index first = 0, best = 0;
  /// For each of them: a column z, its length, and how far its merit is above the centre's.
  Matrix Z;
  Array<double> distances, rises;
  Matrix axes;

 private:
  Vector excess(Index row) const;

  const Box<double>* box_;
  Index d;
  Array<double> low_, high_, centre_;
  Matrix points_;
};

}  // namespace natevo::detail::NATEVO_ISA
