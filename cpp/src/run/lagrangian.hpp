#pragma once

#include <span>
#include <vector>

#include "run/evaluations.hpp"

namespace natevo::detail {

/// An augmented Lagrangian: the one value by which a search ranks points under constraints. Its
/// multipliers and penalties adapt from each generation, so it needs no evaluations of its own and
/// does not depend on the scale of the objective or of any constraint.
class Lagrangian {
 public:
  explicit Lagrangian(const std::vector<Constraint>& constraints);

  /// Adapts to a complete generation and returns the merit of each row.
  std::span<const double> merits(const Evaluations& evaluations);

  void visit(StateVisitor& visitor);

 private:
  /// g = sign (c - bound) <= 0, or = 0.
  struct Term {
    std::size_t column;
    double sign, bound;
    bool equality;
  };

  std::vector<Term> terms_;
  std::vector<double> multipliers_, penalties_;
  std::vector<double> merits_;
};

}  // namespace natevo::detail
