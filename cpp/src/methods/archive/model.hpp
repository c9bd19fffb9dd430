#pragma once

#include "methods/archive/kernel_factor.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A model of the archive's values. The scores of a Gaussian are the monomials of degree 1 and 2,
/// so fitting a quadratic is the sampled-Fisher solve, weighted and damped. It is solved in the
/// dual form, where terms of higher degree cost nothing more.
class ArchiveModel {
 public:
  /// How many of the latest points it may use.
  static Index most_points(Index d, Index lambda);

  ArchiveModel(Index dimension, Index lambda);

  /// The next fit has so many further points.
  void expect(Index points) { added_ += points; }
  /// The next fit has other points.
  void forget() { factor_.clear(); }
  /// Fits `values` at the rows of `points`. `steps` is the inverse of the frame's whitening.
  /// Returns false if there is no model.
  bool fit(const ConstMatrixMap& points, const ConstVectorMap& values, Frame frame,
           const Matrix& steps);
  /// The points that the last fit has used.
  Index size() const { return factor_.size(); }
  void visit(StateVisitor& visitor);

  /// The derivatives at z = 0 of the model, which predicts an increasing function of the values.
  Vector g;
  Matrix H;
  /// The rank correlation of the recent values with their leave-one-out predictions.
  double tau = 0;

 private:
  /// Gives the factor the further points, or starts it afresh.
  bool weigh(const ConstMatrixMap& points, const ConstVectorMap& values, Frame& frame);
  /// Leaves in F_ the Gram matrix of all columns but the kernel's, with the free ones eliminated.
  bool regress(Index graded);
  /// Picks the target that is predicted best, and sets tau.
  Index grade(Index graded);

  Index d, capacity_, most_recent_;
  KernelFactor factor_;
  Index added_ = 0;

  /// The last so many points are recent. The values are in a unit that makes theirs typical.
  Index recent_ = 0;
  Array<double> y;
  Matrix F_;
};

}  // namespace natevo::detail::NATEVO_ISA
