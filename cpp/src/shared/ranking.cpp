#include "shared/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace natevo::detail {
namespace {

void share_among_ties(const std::int32_t* order, Index count, const double* keys,
                      const double* by_rank, double* by_sample) {
  for (Index first = 0, last = 0; first < count; first = last) {
    double sum = 0;
    for (; last < count && keys[order[last]] == keys[order[first]]; ++last) sum += by_rank[last];
    for (Index i = first; i < last; ++i) {
      by_sample[order[i]] = sum / static_cast<double>(last - first);
    }
  }
}

}  // namespace

void Ranking::assign(const double* by_rank, double* by_sample, const double* failure_keys) const {
  if (!has_ties) {
    for (Index i = 0; i < size; ++i) by_sample[order[i]] = by_rank[i];
    return;
  }
  share_among_ties(order, size, values, by_rank, by_sample);
  if (failure_keys == nullptr || size - finite < 2) return;

  std::vector<double> keys(failure_keys, failure_keys + size);
  std::ranges::replace_if(keys, [](double key) { return std::isnan(key); }, HUGE_VAL);
  std::vector<std::int32_t> failed(order + finite, order + size);
  std::ranges::sort(failed, {}, [&](std::int32_t sample) { return keys[sample]; });
  share_among_ties(failed.data(), size - finite, keys.data(), by_rank + finite, by_sample);
}

void Ranking::raw_utilities(double* by_sample) const {
  const double worst = finite > 0 ? values[order[finite - 1]] : 0.0;
  for (Index i = 0; i < size; ++i) by_sample[i] = -std::min(values[i], worst);
}

void log_rank_weights(Index count, double* weights) {
  const double cutoff = std::log(static_cast<double>(count) / 2 + 1);
  for (Index i = 0; i < count; ++i) {
    weights[i] = std::max(0.0, cutoff - std::log(static_cast<double>(i + 1)));
  }
  const double sum = std::accumulate(weights, weights + count, 0.0);
  for (Index i = 0; i < count; ++i) weights[i] /= sum;
}

Index default_popsize(Index dimension) {
  return 4 + static_cast<Index>(3 * std::log(static_cast<double>(dimension)));
}

}  // namespace natevo::detail
