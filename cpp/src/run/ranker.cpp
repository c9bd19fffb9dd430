#include "run/ranker.hpp"

#include <algorithm>
#include <cmath>

#include "shared/backend.hpp"

namespace natevo::detail {

Ranking Ranker::rank(std::span<const double> values) {
  const Index size = std::ssize(values);
  order_.resize(values.size());
  bool has_ties = false;
  constexpr Index few = 256;
  if (size > few || backend().rank_few(values.data(), size, order_.data())) {
    pairs_.resize(values.size());
    for (std::int32_t i = 0; i < size; ++i) pairs_[i] = {values[i], i};
    std::ranges::sort(pairs_, [](const auto& a, const auto& b) {
      return a.first < b.first || (a.first == b.first && a.second < b.second);
    });
    for (Index i = 0; i < size; ++i) {
      order_[i] = pairs_[i].second;
      has_ties = has_ties || (i > 0 && pairs_[i].first == pairs_[i - 1].first);
    }
  }
  Index finite = size;
  while (finite > 0 && values[order_[finite - 1]] == HUGE_VAL) --finite;
  return {size, finite, values.data(), order_.data(), has_ties};
}

}  // namespace natevo::detail
