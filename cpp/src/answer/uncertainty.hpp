#pragma once

#include <span>
#include <vector>

#include "evaluation/outcomes.hpp"
#include "problem/space.hpp"

namespace natevo::detail {

/// How well the residuals determine each variable, from pairs of probes around the answer.
class Uncertainty {
 public:
  /// Refers to both.
  Uncertainty(const Problem& problem, const Space& space) : problem_(problem), space_(space) {}

  /// Forgets all probes, and takes the outputs at their centre.
  void surround(std::span<const double> residuals, std::span<const double> constraints);
  /// Takes a probe that has moved coordinate j by `offset`, in the user's units.
  void note_first(double offset, const Outcomes& outcomes, Index row);
  void note_second(Index j, double offset, const Outcomes& outcomes, Index row);
  /// Rounding or noise has blurred the slopes along j, and a longer step may see through it.
  bool wants_longer_step(Index j) const;

  /// Of all variables, as Result::covariance describes it. Empty without residuals, or if the
  /// slopes could not be measured.
  std::vector<double> covariance() const;

  void visit(StateVisitor& visitor);

 private:
  /// How a coordinate stands. The numbers are part of the checkpoint format.
  enum Standing : std::uint8_t { held = 0, unfelt = 1, sharpening = 2, measured = 3 };

  bool idle() const { return centre_.empty(); }
  Index width() const { return std::ssize(centre_); }
  /// The change of each output per unit of `offset`; NaN if the evaluation failed.
  std::vector<double> slopes_to(double offset, const Outcomes& outcomes, Index row) const;
  std::vector<Index> active_constraints() const;

  const Problem& problem_;
  const Space& space_;
  /// The residuals and then the constraints; in `slopes_` a row of them for each coordinate.
  std::vector<double> centre_, first_slopes_, slopes_;
  double first_offset_ = 0;
  std::vector<std::uint8_t> standings_;
  /// For each coordinate: the step behind its slopes, and by what share those of its two sides
  /// differ.
  std::vector<double> steps_, disagreements_;
};

}  // namespace natevo::detail
