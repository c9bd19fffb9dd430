#pragma once

#include "shared/state.hpp"

namespace natevo::detail {

/// Splits the evaluations evenly between searches with the first population and ever larger ones,
/// as BIPOP-CMA-ES does (Hansen, 2009). Large ones see through ripples on a bowl. Where the basins
/// have no such order, only many small ones find the best.
class RestartShares {
 public:
  static constexpr Index most_doublings = 9;

  /// Takes the run's evaluations when a search has ended, and returns how many times the next
  /// search doubles the first population.
  Index next(Index evaluations) {
    if (small_) spent_small_ += evaluations - spent_;
    spent_ = evaluations;
    small_ = 2 * spent_small_ < spent_;
    if (!small_ && doublings_ < most_doublings) ++doublings_;
    return small_ ? 0 : doublings_;
  }

  void visit(StateVisitor& visitor) {
    visitor("search_is_small", small_);
    visitor.counter("spent_before_search", spent_);
    visitor.counter("spent_in_small_searches", spent_small_);
    visitor.index("doublings", doublings_, most_doublings);
  }

 private:
  bool small_ = true;
  Index spent_ = 0, spent_small_ = 0, doublings_ = 0;
};

}  // namespace natevo::detail
