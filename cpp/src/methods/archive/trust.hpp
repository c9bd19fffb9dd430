#pragma once

#include "kernels/eigen.hpp"
#include "shared/ranking.hpp"
#include "shared/state.hpp"

namespace natevo::detail::NATEVO_ISA {

/// How the Newton point, the model's own sample, has done.
struct Trial {
  /// It beat the rest of its generation and the whole archive.
  bool won = false;
  /// No sample was worse.
  bool came_last = false;
  /// Its distance from the mean, in typical lengths of a sample.
  double length = 0;
};

/// The model's record, and what follows from it.
class Trust {
 public:
  void note_trial(const Trial& trial);
  /// Returns whether a fit is due after this generation.
  bool note_generation(const Ranking& ranking);
  /// Takes the rank correlation of a new fit, and returns how far to follow it, from 0 to 1.
  double note_fit(double tau, const Trial& trial);

  /// How far the Newton point may go, in typical lengths.
  double radius() const { return radius_; }

  /// A useless model means a rugged function or noise. Evaluating a point twice tells which.
  bool wants_repeat() const;
  void note_repeat(bool same_value);
  bool function_is_rugged() const;

  void visit(StateVisitor& visitor);

 private:
  double radius_ = 4;
  /// A running share of the Newton points that did not come last. A model can predict the archive
  /// well and still point over a cliff.
  double credit_ = 1;
  /// The useless fits in a row, and the generations until the next fit.
  Index doubt_ = 0, rest_ = 0;
  /// The generations until the last failure is forgotten.
  Index wary_ = 0;
  /// The points that were evaluated twice, and whether one of them got two values.
  Index repeats_ = 0;
  bool noisy_ = false;
};

}  // namespace natevo::detail::NATEVO_ISA
