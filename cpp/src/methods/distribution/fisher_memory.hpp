#pragma once

#include "natevo/matrix.hpp"
#include "shared/state.hpp"

namespace natevo::detail {

/// A running average of a distribution's Fisher matrix.
///
/// One estimate says little about parameters that few samples feel, such as those of a mixture's
/// component with little weight left. Some combinations of them seem to cost nothing, and a step
/// could move them without limit. So their entries stay as they were when many samples felt them.
class FisherMemory {
 public:
  explicit FisherMemory(Index parameters) : average_(parameters, parameters) {}

  /// Takes in F, the estimate from the scores S, and mixes the average into it.
  void steady(Matrix& F, const Matrix& S);
  void visit(StateVisitor& visitor);

 private:
  Matrix average_;
};

}  // namespace natevo::detail
