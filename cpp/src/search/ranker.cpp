#include "search/ranker.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "shared/backend.hpp"

namespace natevo::detail {
namespace {

/// A whole number that is ordered as the value is.
std::uint64_t ordered_bits(double value) {
  // Adding 0 turns -0 into 0.
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return bits ^ ((0 - (bits >> 63U)) | 1ULL << 63U);
}

}  // namespace

Ranking Ranker::rank(std::span<const double> values) {
  const Index size = std::ssize(values);
  order_.resize(values.size());
  constexpr Index few = 96;
  const bool unsorted = size > few || backend().rank_few(values.data(), size, order_.data());
  const bool has_ties = unsorted && sort(values);
  Index finite = size;
  while (finite > 0 && values[order_[finite - 1]] == HUGE_VAL) --finite;
  return {size, finite, values.data(), order_.data(), has_ties};
}

// Sorting by comparison mispredicts half of its branches, and would take most of a generation with
// thousands of samples. So a radix sort orders the first 24 bits in which the values differ, and
// only values that share those are compared.
bool Ranker::sort(std::span<const double> values) {
  constexpr unsigned digits = 3;
  std::uint64_t lowest = ~0ULL;
  std::uint64_t highest = 0;
  for (const double value : values) {
    lowest = std::min(lowest, ordered_bits(value));
    highest = std::max(highest, ordered_bits(value));
  }
  const int shift =
      std::max(static_cast<int>(std::bit_width(highest - lowest)) - int{8 * digits}, 0);
  const auto digit = [](const Entry& entry, unsigned place) {
    return (entry.key >> (8 * place)) & 0xFFU;
  };

  entries_.resize(values.size());
  spare_.resize(values.size());
  std::array<std::array<std::uint32_t, 256>, digits> starts{};
  for (std::int32_t i = 0; i < std::ssize(values); ++i) {
    const Entry entry{static_cast<std::uint32_t>((ordered_bits(values[i]) - lowest) >> shift), i};
    entries_[i] = entry;
    for (unsigned place = 0; place < digits; ++place) ++starts[place][digit(entry, place)];
  }
  for (unsigned place = 0; place < digits; ++place) {
    auto& next = starts[place];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const Entry& entry : entries_) spare_[next[digit(entry, place)]++] = entry;
    entries_.swap(spare_);
  }

  std::ranges::transform(entries_, order_.begin(), &Entry::sample);
  const auto value_of = [&](std::int32_t sample) { return values[sample]; };
  bool has_ties = false;
  for (std::size_t first = 0, end = 1; first < values.size(); first = end++) {
    while (end < values.size() && entries_[end].key == entries_[first].key) ++end;
    if (end - first == 1) continue;
    const auto run = std::span(order_).subspan(first, end - first);
    std::ranges::sort(run, {}, [&](std::int32_t i) { return std::pair(values[i], i); });
    has_ties = has_ties || std::ranges::adjacent_find(run, {}, value_of) != run.end();
  }
  return has_ties;
}

}  // namespace natevo::detail
