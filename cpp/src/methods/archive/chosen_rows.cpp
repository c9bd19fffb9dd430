#include "methods/archive/chosen_rows.hpp"

#include <algorithm>
#include <cmath>

namespace natevo::detail::NATEVO_ISA {

// The steps are whole, double and half in turn. They scatter by a half down to a twentieth of the
// spread, which gives the next fit points at the scales that the search is about to reach.
ChosenRows::Mix ChosenRows::mix(Index k, Index count) {
  if (k == 0) return {1, 0};
  constexpr double lengths[] = {0.5, 1, 2};
  return {lengths[k % 3], 0.5 * std::pow(0.1, real(k - 1) / real(std::max<Index>(count - 2, 1)))};
}

Index ChosenRows::best(const Ranking& ranking) const {
  Index rank = 0;
  while (!(lengths_[ranking.order[rank]] >= 0)) ++rank;
  return ranking.order[rank];
}

Trial ChosenRows::judge(const Ranking& ranking, double record) const {
  const Index row = best(ranking);
  const double value = ranking.values[row];
  return {.won = ranking.order[0] == row && value < record,
          .came_last = value >= ranking.values[ranking.order[ranking.size - 1]],
          .length = lengths_[row]};
}

}  // namespace natevo::detail::NATEVO_ISA
