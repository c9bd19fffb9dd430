#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shared/ranking.hpp"

namespace natevo::detail {

/// Sorts the values of a generation. It keeps its buffers.
class Ranker {
 public:
  /// No value may be NaN. The result refers to `values` and to this object.
  Ranking rank(std::span<const double> values);

 private:
  struct Entry {
    std::uint32_t key;
    std::int32_t sample;
  };

  /// Fills order_, and returns whether any values are equal.
  bool sort(std::span<const double> values);

  std::vector<std::int32_t> order_;
  std::vector<Entry> entries_, spare_;
};

/// The lower median of the finite values, or +inf if there is none.
inline double median(const Ranking& ranking) {
  return ranking.values[ranking.order[ranking.finite > 0 ? (ranking.finite - 1) / 2 : 0]];
}

}  // namespace natevo::detail
