#pragma once

#include <cstdint>

#include "methods/archive/local_model.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Searches one point at a time: a model step within the ellipsoid, or a sample in a direction that
/// the points nearby leave open. It says when the steps have converged, and when they have stalled.
/// Its points are folded.
class Stepper {
 public:
  Stepper(const Setup& setup, const Ellipsoid& start);

  /// Starts afresh, once `region` is set.
  void begin();
  /// Proposal::generation means that the steps have stalled. `region` then has the size at which
  /// they last went well.
  Proposal propose(double incumbent, Array<double>& point);
  void observe(bool failed);
  /// A model step that no observe() follows. Returns false if the model promises nothing.
  bool single_step(Array<double>& point);
  /// There is only a value to model.
  bool plain() const;
  double centre_merit() const { return centre_merit_; }
  void visit(StateVisitor& visitor);

  Ellipsoid region;

 private:
  enum class Next : std::uint8_t { step, some_samples, all_samples };
  /// What a model step is worth. One that is `unsound` shows only that the model is poor.
  enum class Worth : std::uint8_t { some, nothing, unsound };

  bool stalled() const;
  void plan_samples();
  Array<double> take_sample();
  /// About how much the model's value changes across the ellipsoid.
  double variation() const;
  bool nears_goal() const;
  Worth judge_step() const;
  void plan_confirmation();
  bool outdone(double incumbent);
  void adapt_shape();
  void adapt_radius(double ratio);

  Index d;
  std::uint64_t seed_;
  Array<double> resolution_;
  Neighbourhood near_;
  LocalModel model_;

  /// The points proposed so far, on top of the generation in which the search began.
  Index count_;
  Next next_ = Next::all_samples;
  /// The samples that are planned, as rows z.
  Matrix samples_;
  /// The last step's length in z, or 0 after a sample, and the merit at its centre.
  double length_ = 0, centre_merit_ = 0;
  /// The first such merit that was not 0.
  double first_merit_ = 0;
  /// A running mean of what the evaluations have earned, and the length of the latest steps that
  /// went as predicted.
  double credit_ = 0, sound_radius_ = 0;
  /// In a row: evaluations equal to the centre's, steps that cannot reach the incumbent, and steps
  /// that were lost in rounding.
  Index ties_ = 0, hopeless_ = 0, lost_ = 0;
  /// The last fit promised nothing, and fresh samples are to bear that out.
  bool confirming_ = false;
};

}  // namespace natevo::detail::NATEVO_ISA
