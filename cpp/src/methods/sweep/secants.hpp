#pragma once

#include "kernels/eigen.hpp"
#include "shared/state.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The latest steps and what each did to the slopes. They stand for the inverse Hessian, as in
/// L-BFGS (Nocedal, 1980).
class Secants {
 public:
  static constexpr Index most = 16;

  explicit Secants(Index d) : steps_(d, 0), changes_(d, 0) {}

  bool empty() const { return count_ == 0; }
  void clear() { count_ = 0; }
  /// Ignores a pair that shows no upward curvature.
  void add(const Vector& step, const Vector& change);
  /// The quasi-Newton step, where a multiple of diag(unit)^2 stands in for what the pairs lack.
  Vector step(const Vector& slopes, const Vector& unit) const;

  void visit(StateVisitor& visitor);

 private:
  /// A column for each pair, oldest first.
  Eigen::MatrixXd steps_, changes_;
  Index count_ = 0;
};

}  // namespace natevo::detail::NATEVO_ISA
