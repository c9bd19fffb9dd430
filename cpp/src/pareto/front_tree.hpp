#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "problem/outputs.hpp"

namespace natevo::detail {

/// A number for each objective, and 0 beyond them. Objective values are to be minimised.
using PerObjective = std::array<double, most_objectives>;

/// `one` is nowhere above `other`.
inline bool covers(const PerObjective& one, const PerObjective& other) {
  return one[0] <= other[0] && one[1] <= other[1] && one[2] <= other[2] && one[3] <= other[3];
}

/// Values of which none dominates another, in a k-d tree. No answer depends on the tree's shape, so
/// a checkpoint need not hold it.
class FrontTree {
 public:
  struct Entry {
    PerObjective f{};
    /// Negative for no entry. Among equals, the least wins.
    Index id = -1;
  };
  using Neighbours = std::array<Entry, most_objectives>;

  /// Refers to the outputs, which know the number of objectives by the first insert.
  explicit FrontTree(const Outputs& outputs) : outputs_(outputs) {}

  /// The corners of the box around all entries.
  const PerObjective& low() const { return root_.low; }
  const PerObjective& high() const { return root_.high; }
  bool covers(const PerObjective& f) const { return covers(root_, f); }
  /// Nothing may cover the entry. Returns the ids of those that it has displaced.
  std::vector<Index> insert(const Entry& entry);

  /// For each objective, the nearest of the entries that gain most on `f` in that objective.
  Neighbours neighbours(const PerObjective& f, const PerObjective& weights) const;
  /// The entry of least cost. No rise in an objective may lower the cost.
  template <class Cost>
  Entry least(const Cost& cost) const {
    Entry found;
    double lowest = HUGE_VAL;
    least(root_, cost, found, lowest);
    return found;
  }

 private:
  struct Node {
    PerObjective low{}, high{};
    Index size = 0;
    /// A leaf has entries, and any other node two halves.
    std::vector<Entry> entries;
    std::unique_ptr<std::array<Node, 2>> halves;
    PerObjective pivot{};
  };
  struct Query;

  static bool improves(double cost, Index id, double lowest, const Entry& found) {
    return found.id < 0 || cost < lowest || (cost == lowest && id < found.id);
  }
  static bool covers(const Node& node, const PerObjective& f);
  static void remove_covered(Node& node, const PerObjective& f, std::vector<Index>& removed);
  static void gather(const Node& node, std::vector<Entry>& entries);
  static void fit_box(Node& node);
  static void search(const Node& node, Query& query);
  void add(Node& node, const Entry& entry, Index depth);
  void build(Node& node, std::span<Entry> entries, Index depth);
  bool precedes(const PerObjective& one, const PerObjective& other, Index depth) const;

  template <class Cost>
  static void least(const Node& node, const Cost& cost, Entry& found, double& lowest) {
    for (const Entry& entry : node.entries) {
      if (!improves(cost(entry.f), entry.id, lowest, found)) continue;
      found = entry;
      lowest = cost(entry.f);
    }
    if (!node.halves) return;
    const std::array bounds{cost((*node.halves)[0].low), cost((*node.halves)[1].low)};
    const std::size_t first = bounds[1] < bounds[0] ? 1 : 0;
    for (const std::size_t side : {first, 1 - first}) {
      if (!(bounds[side] > lowest)) least((*node.halves)[side], cost, found, lowest);
    }
  }

  const Outputs& outputs_;
  Node root_;
};

}  // namespace natevo::detail
