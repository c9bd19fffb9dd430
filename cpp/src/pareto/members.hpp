#pragma once

#include <set>
#include <unordered_map>
#include <utility>

#include "evaluation/tickets.hpp"
#include "pareto/chance.hpp"
#include "pareto/front_tree.hpp"
#include "problem/space.hpp"

namespace natevo::detail {

/// The objective values of an evaluation that has not failed, as ones to minimise.
PerObjective values_of(const Outputs& outputs, const Ticket& point);

/// They differ by no more than rounding, or a constraint's tolerance, would explain.
bool is_same_point(const Space& space, const Ticket& one, const Ticket& other);

/// The points of the front, and the order in which they are worth varying: by the widest gap beside
/// each, and by how often that has been tried.
class Members {
 public:
  struct Member {
    Ticket point;
    PerObjective f;
    double tries = 0;
    /// As of the last look. Its logarithm, in units that the front's ranges do not change.
    double worth = 0;
    /// A search has come to rest here, or at a member that this one displaced.
    bool anchor = false;
  };

  /// Refers to the problem.
  explicit Members(const Problem& problem)
      : problem_(problem), tree_(problem.outputs), anchors_(problem.outputs) {}

  bool empty() const { return members_.empty(); }
  Index size() const { return std::ssize(members_); }
  /// The ends are not all the same point.
  bool have_breadth(const Space& space) const;
  const FrontTree& tree() const { return tree_; }
  const FrontTree& anchors() const { return anchors_; }
  void make_anchor(Index id);
  /// One over the front's range in each objective; 0 where it has none.
  PerObjective weights() const;
  /// By id.
  std::vector<const Member*> all() const;
  const Member& at(Index id) const { return members_.at(id); }

  /// Takes a feasible point with a new id. Returns about the share of the front's box that it adds
  /// to the hypervolume, which is 0 if it does not enter.
  double offer(const Ticket& point);
  /// The member that is most worth varying, and a neighbour, if it has any: mostly the one across
  /// its widest gap. This counts as so many tries.
  std::pair<const Member*, const Member*> choose(double tries, Chance& chance);
  /// The member that is best in one objective, which may be left to chance.
  const Member& end(Index objective) const;
  const Member& end(Chance& chance) const {
    return end(chance.below(problem_.outputs.objective_count()));
  }
  /// The size of the gap between two members, as a share of the front's range.
  double gap(const PerObjective& one, const PerObjective& other) const;
  /// The member at which the diagonal through `f` meets the front.
  const Member& facing(const PerObjective& f) const;

  void visit(StateVisitor& visitor);

 private:
  double worth(const Member& member, const FrontTree::Neighbours& neighbours) const;
  void requeue(Member& member, double worth);
  void insert(Member member);

  const Problem& problem_;
  FrontTree tree_, anchors_;
  std::unordered_map<Index, Member> members_;
  /// Pairs of worth and id.
  std::set<std::pair<double, Index>, std::greater<>> queue_;
};

}  // namespace natevo::detail
