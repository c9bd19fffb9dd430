// The model step of "lm-nes"; docs/mathematics.md has the formulas. A sweep probes every coordinate
// once, a generation's worth at a time. Every generation starts with the centre, so it tests the
// step before it.
#pragma once

#include "methods/base/blocks.hpp"
#include "methods/sweep/secants.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// noise > loudest_noise * |value|: differences of single values say too little.
constexpr double loudest_noise = 1e-3;

template <class Scalar>
class Sweeps {
 public:
  /// It moves `mean`, and keeps `scale` as wide as its steps are long.
  Sweeps(const Setup& setup, Array<Scalar>& mean, Array<Scalar>& scale);

  /// `centre` is the value at the mean, to which slope adds `odd` in a sample, and curvature
  /// `bend`.
  void begin(double centre, double noise, double odd, double bend);
  /// Writes a block of a row to `out`.
  void sample(Index row, Block b, Scalar* out) const;
  /// False once the values have stopped bearing the model out.
  bool update(const Ranking& ranking);

  /// What is left to gain is lost in noise or rounding, or is nothing beside what was gained.
  bool exhausted() const;
  /// The factor by which it has changed `scale`.
  double narrowing() const { return narrowing_; }

  void visit(StateVisitor& visitor);

 private:
  // The stages. Their numbers are part of the checkpoint format.
  /// A few narrow probes, which look for ripples and for values that drift.
  static constexpr Index trial = 0;
  /// Mirrored probes, each followed by a Newton step along its coordinate.
  static constexpr Index descent = 1;
  /// Probes around a centre that stays: mirrored, or single while the curvatures hold.
  static constexpr Index mirrored = 2, single = 3;
  /// Points along the quasi-Newton step.
  static constexpr Index line = 4;

  /// The second centre fills the first pair, and measures the noise.
  Index centres() const { return stage_ == single ? 1 : 2; }
  Index probes() const { return stage_ == single ? lambda_ - 1 : lambda_ / 2 - 1; }
  /// The coordinate of the i-th probe of a sweep. Neighbours are often coupled, so it leaps.
  Index coordinate(Index i) const { return i % d_ * leap_ % d_; }
  double width(Index j) const;
  /// The share of the step that a row of the line takes.
  double share(Index row) const;
  /// The uncertainty of a value, from noise or rounding.
  double error() const;

  bool try_out(const double* values);
  bool test_descent(double centre);
  void probe(const double* values);
  void start_sweep();
  bool finish_sweep();
  bool search_line(const Ranking& ranking);

  const Index d_, lambda_;
  const Box<Scalar>* const box_;
  Array<Scalar>& mean_;
  Array<Scalar>& scale_;
  Index leap_;

  Index stage_ = trial;
  /// How many probes of this sweep are done, and how many steps of the descent await their test.
  Index done_ = 0, moved_ = 0;
  Index concave_ = 0, failures_ = 0;
  /// The steps that were borne out since the last failure.
  Index streak_ = 0;
  double first_centre_ = 0, centre_ = 0, noise_ = 0;
  /// What a Newton step along one coordinate gains, on average.
  double gain_ = 0;
  /// What curvature is meant to add to the value of a probe.
  double rise_ = 0;
  double damping_ = 1, promised_ = 0, narrowing_ = 1;
  /// 1 / sqrt(curvature) of each coordinate.
  Vector unit_;
  Vector slopes_, last_slopes_, step_;
  Secants secants_;
};

}  // namespace natevo::detail::NATEVO_ISA
