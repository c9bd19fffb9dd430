#pragma once

#include <map>

#include "pareto/moves.hpp"
#include "pareto/searches.hpp"

namespace natevo::detail {

/// Proposes points for several objectives, and learns from them in any order. Each kind of move
/// gets evaluations by how much hypervolume it has lately gained with them.
class Explorer {
 public:
  /// Refers to both.
  Explorer(const Problem& problem, const Space& space);

  std::vector<double> propose();
  /// Takes any point. One that is out is known by its x.
  void learn(Ticket point, const Quality& quality);
  /// A point that is out was evaluated at `to`; or, if that is empty, will not be.
  void redirect(std::span<const double> from, std::span<const double> to);

  const Members& members() const { return members_; }
  /// Every point that the variables allow has been evaluated.
  bool exhausted() const { return static_cast<double>(recent_.size()) >= possible_; }
  bool diverged() const { return searches_.diverged(); }

  void visit(StateVisitor& visitor);

 private:
  /// Where a point that is out came from.
  struct Source {
    Move move = Move::search;
    Searches::Handle trial{};
  };

  /// The evaluations so far, per variable and one.
  double age() const;
  Move choose_move(Chance& chance) const;
  /// Returns false, having withdrawn it, if the point is not new.
  bool attempt(Chance& chance, Source& source, std::vector<double>& x);

  const Problem& problem_;
  const Space& space_;
  Members members_;
  Recent recent_;
  Searches searches_;
  /// How many points there are.
  double possible_ = 1;
  /// By key.
  std::multimap<std::uint64_t, Source> out_;
  Index proposed_ = 0, learnt_ = 0;
  Yields<move_count> yields_;
  /// The share of the latest points between members that did not simply fill their gap.
  double roughness_ = 0.5;
};

}  // namespace natevo::detail
