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

 private:
  const Space& space_;
  /// The most standard deviations from the middle of a value's share to its edge.
  double reach_ = 0;
  std::vector<double> mean_, deviations_;
};

}  // namespace natevo::detail
