#pragma once

#include <vector>

#include "run/space.hpp"

namespace natevo::detail {

/// Widens each integer coordinate that has become so narrow that its samples would all round to one
/// value, after which it could never move again.
class IntegerMargin {
 public:
  IntegerMargin(const Space& space, Index popsize);

  void keep(Strategy& strategy);
  /// No integer is spread over more than its neighbours.
  bool narrow(const Strategy& strategy);

 private:
  void measure(const Strategy& strategy);
  /// The share of coordinate j that rounds to the value at the mean.
  double step(Index j) const;
  const Space& space_;
  /// The most standard deviations from the middle of a value's share to its edge.
  double reach_ = 0;
  std::vector<double> mean_, deviations_;
};

}  // namespace natevo::detail
