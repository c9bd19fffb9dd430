#include "pareto/front_tree.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace natevo::detail {
namespace {

constexpr Index most_in_leaf = 16;

}  // namespace

struct FrontTree::Query {
  const PerObjective &f, &weights;
  Index objectives;
  Neighbours found{};
  PerObjective nearest{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};

  PerObjective offset(const PerObjective& other) const {
    PerObjective away;
    for (Index i = 0; i < most_objectives; ++i) away[i] = (other[i] - f[i]) * weights[i];
    return away;
  }

  void consider(const Entry& entry) {
    const PerObjective away = offset(entry.f);
    double distance = 0;
    Index i = 0;
    for (Index j = 0; j < most_objectives; ++j) {
      distance += away[j] * away[j];
      i = away[j] < away[i] ? j : i;
    }
    if (!(away[i] < 0) || !improves(distance, entry.id, nearest[i], found[i])) return;
    found[i] = entry;
    nearest[i] = distance;
  }

  double distance(const Node& node) const {
    const PerObjective low = offset(node.low);
    const PerObjective high = offset(node.high);
    double sum = 0;
    for (Index i = 0; i < most_objectives; ++i) {
      const double outside = std::max({low[i], -high[i], 0.0});
      sum += outside * outside;
    }
    return sum;
  }

  bool may_find(const Node& node, double distance) const {
    const PerObjective low = offset(node.low);
    const double highest_least = std::ranges::min(offset(node.high));
    for (Index i = 0; i < objectives; ++i) {
      if (low[i] < 0 && low[i] <= highest_least && distance <= nearest[i]) return true;
    }
    return false;
  }
};

FrontTree::Neighbours FrontTree::neighbours(const PerObjective& f,
                                            const PerObjective& weights) const {
  Query query{f, weights, outputs_.objective_count()};
  search(root_, query);
  return query.found;
}

void FrontTree::search(const Node& node, Query& query) {
  for (const Entry& entry : node.entries) query.consider(entry);
  if (!node.halves) return;
  const auto& halves = *node.halves;
  const std::array distances{query.distance(halves[0]), query.distance(halves[1])};
  const std::size_t first = distances[1] < distances[0] ? 1 : 0;
  for (const std::size_t side : {first, 1 - first}) {
    if (query.may_find(halves[side], distances[side])) search(halves[side], query);
  }
}

bool FrontTree::covers(const Node& node, const PerObjective& f) {
  if (!detail::covers(node.low, f)) return false;
  if (node.halves) return covers((*node.halves)[0], f) || covers((*node.halves)[1], f);
  return std::ranges::any_of(node.entries,
                             [&](const Entry& entry) { return detail::covers(entry.f, f); });
}

std::vector<Index> FrontTree::insert(const Entry& entry) {
  std::vector<Index> removed;
  remove_covered(root_, entry.f, removed);
  add(root_, entry, 0);
  return removed;
}

void FrontTree::remove_covered(Node& node, const PerObjective& f, std::vector<Index>& removed) {
  if (!detail::covers(f, node.high)) return;
  const std::size_t before = removed.size();
  if (node.halves) {
    for (Node& half : *node.halves) remove_covered(half, f, removed);
  }
  std::erase_if(node.entries, [&](const Entry& entry) {
    const bool covered = detail::covers(f, entry.f);
    if (covered) removed.push_back(entry.id);
    return covered;
  });
  if (removed.size() > before) fit_box(node);
}

void FrontTree::fit_box(Node& node) {
  node.low.fill(HUGE_VAL);
  node.high.fill(-HUGE_VAL);
  const auto take_in = [&](const PerObjective& low, const PerObjective& high) {
    for (Index i = 0; i < most_objectives; ++i) {
      node.low[i] = std::min(node.low[i], low[i]);
      node.high[i] = std::max(node.high[i], high[i]);
    }
  };
  node.size = std::ssize(node.entries);
  for (const Entry& entry : node.entries) take_in(entry.f, entry.f);
  if (!node.halves) return;
  for (const Node& half : *node.halves) {
    take_in(half.low, half.high);
    node.size += half.size;
  }
}

bool FrontTree::precedes(const PerObjective& one, const PerObjective& other, Index depth) const {
  // With two objectives, either one gives the order along the front.
  const Index axis = depth % outputs_.objective_count();
  return std::tie(one[axis], one) < std::tie(other[axis], other);
}

void FrontTree::add(Node& node, const Entry& entry, Index depth) {
  Node* const half =
      node.halves ? &(*node.halves)[precedes(entry.f, node.pivot, depth) ? 0 : 1] : nullptr;
  if (half == nullptr ? node.size == most_in_leaf : 4 * half->size > 3 * node.size) {
    std::vector<Entry> entries{entry};
    gather(node, entries);
    return build(node, entries, depth);
  }
  if (half == nullptr) {
    node.entries.push_back(entry);
  } else {
    add(*half, entry, depth + 1);
  }
  fit_box(node);
}

void FrontTree::gather(const Node& node, std::vector<Entry>& entries) {
  entries.insert(entries.end(), node.entries.begin(), node.entries.end());
  if (!node.halves) return;
  for (const Node& half : *node.halves) gather(half, entries);
}

void FrontTree::build(Node& node, std::span<Entry> entries, Index depth) {
  node = {};
  if (std::ssize(entries) <= most_in_leaf) {
    node.entries.assign(entries.begin(), entries.end());
    return fit_box(node);
  }
  const Index middle = std::ssize(entries) / 2;
  std::ranges::nth_element(entries, entries.begin() + middle, [&](const Entry& a, const Entry& b) {
    return precedes(a.f, b.f, depth);
  });
  node.pivot = entries[middle].f;
  node.halves = std::make_unique<std::array<Node, 2>>();
  build((*node.halves)[0], entries.first(middle), depth + 1);
  build((*node.halves)[1], entries.subspan(middle), depth + 1);
  fit_box(node);
}

}  // namespace natevo::detail
