#pragma once

#include "kernels/eigen.hpp"
#include "methods/archive/trust.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Which rows of a generation are the model's steps, and how the best of them has done.
class ChosenRows {
 public:
  /// Step k of `count` is `along` times the Newton step plus `across` times its row's draw.
  struct Mix {
    double along, across;
  };
  static Mix mix(Index k, Index count);

  void reset(Index popsize) { lengths_.setConstant(popsize, -1); }
  /// `length` is the row's distance from the mean, in typical lengths of a sample.
  void choose(Index row, double length) { lengths_[row] = length; }
  void release(Index row) { lengths_[row] = -1; }
  bool any() const { return (lengths_ >= 0).any(); }

  // These need any().

  Index best(const Ranking& ranking) const;
  /// `record` is the least of the earlier values.
  Trial judge(const Ranking& ranking, double record) const;

 private:
  /// Negative for a sample.
  Array<double> lengths_;
};

}  // namespace natevo::detail::NATEVO_ISA
