#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Minimises g'z + z'Hz / 2 where |z| <= radius and low <= A z <= high. H may be indefinite.
///
/// The ball is met by adding a damping to H (Moré and Sorensen, 1983), and the rows by an
/// active-set method on the dual. Each solve starts from the damping and rows of the last one.
class QuadraticProgram {
 public:
  /// Sizes the problem, and forgets the last solution.
  void reset(Index dimension, Index rows);
  /// Sets z and the multipliers. z is outside the ball if the rows leave no room inside.
  bool solve(double radius);
  /// The same after a small change to `low` and `high` alone.
  void solve_again();

  Matrix H, A;
  Vector g, low, high;
  /// A row with a softness s > 0 may be broken by v, at the cost v^2 / (2 s).
  Vector softness;

  Vector z;
  /// Positive where `high` holds z back, and negative where `low` does.
  Vector multipliers;

 private:
  bool factorise();
  /// Brings the Cholesky factor of the active rows' Gram matrix up to date, from this row on.
  void extend_gram(Index first);
  void solve_gram(Vector& b) const;
  /// Moves the multipliers towards those that hold all active rows at their limits. Returns false
  /// if one reached 0 on the way, and its row was released.
  bool hold_active_rows();
  bool activate_worst_row();
  /// -d|z|^2 / d damping, halved.
  double sensitivity() const;

  double damping_ = 0;
  /// With R'R = H + damping I: M = A R^-1, v = R'^-1 g and u = R z.
  Matrix R_, M_;
  Vector v_, u_;
  /// The active rows, their rows of M, and for every row the limit that it is held at: -1, 0 or 1.
  Index count_ = 0;
  Array<Index> active_;
  Matrix held_, gram_;
  Vector side_;
};

}  // namespace natevo::detail::NATEVO_ISA
