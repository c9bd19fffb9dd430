#pragma once

#include <deque>
#include <unordered_map>

#include "pareto/members.hpp"
#include "problem/space.hpp"

namespace natevo::detail {

/// Stands for a point. Two points share a key about once in 2^64 pairs.
std::uint64_t key_of(std::span<const double> x);

/// The latest evaluations, each point once. New searches start from them, and none is repeated.
class Recent {
 public:
  /// Refers to both.
  Recent(const Problem& problem, const Space& space);

  Index size() const { return std::ssize(points_); }
  const Ticket* find(std::uint64_t key) const;
  void add(Ticket point);
  /// One over how much each objective typically varies among them; 1 if it does not.
  PerObjective weights() const;

  // Points for a search to start from.

  /// Those of least weighted sum that lie `spacing` times sigma0 apart, with `first` if given.
  std::vector<const Ticket*> best(const PerObjective& weights, const Ticket* first,
                                  double spacing) const;
  /// The two, and those nearest to their middle.
  std::vector<const Ticket*> around(const Ticket& one, const Ticket& other) const;

  void visit(StateVisitor& visitor);

 private:
  /// A point, and where it stands in some order.
  using Ranked = std::pair<Quality, const Ticket*>;

  /// In units of sigma0.
  std::vector<double> position(const Ticket& point) const;
  /// Adds to `chosen` in that order, leaving out what lies within `distance` of an earlier point.
  std::vector<const Ticket*> thin(std::vector<const Ticket*> chosen, std::vector<Ranked> ranked,
                                  double distance) const;

  const Problem& problem_;
  const Space& space_;
  std::vector<double> per_sigma_;
  /// Oldest first.
  std::deque<Ticket> points_;
  std::unordered_map<std::uint64_t, const Ticket*> by_key_;
};

}  // namespace natevo::detail
