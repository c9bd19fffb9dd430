#pragma once

#include <map>

#include "pareto/aimed_search.hpp"
#include "pareto/recent.hpp"
#include "pareto/yields.hpp"

namespace natevo::detail {

/// The searches that push the front forward. Whichever promises most has the next turn, and if none
/// promises enough, a new one starts. The first few aim at the middle and at each end.
class Searches {
 public:
  /// Names a trial of one search.
  struct Handle {
    Index search = -1, id = 0;
  };

  /// Refers to all four.
  Searches(const Problem& problem, const Space& space, Members& members, const Recent& recent)
      : problem_(problem), space_(space), members_(members), recent_(recent) {}

  /// Writes a point. `age` is the evaluations so far per variable. Returns nothing if a search has
  /// ended instead.
  std::optional<Handle> suggest(double age, Chance& chance, std::vector<double>& x);
  // These two do nothing if the search has been dropped.
  void observe(Handle handle, const Ticket& point, double gain);
  void cancel(Handle handle);
  /// A search has run off to infinity.
  bool diverged() const { return diverged_; }

  void visit(StateVisitor& visitor);

 private:
  /// One over the scale of each objective.
  PerObjective weights() const;
  bool is_opening() const { return started_ < 2 + problem_.outputs.objective_count(); }
  /// Null unless it waits for that trial.
  AimedSearch* owner(Handle handle);
  void end_turn(AimedSearch& search);
  /// Sets current_.
  void choose(double age, Chance& chance);
  void start(double age, Chance& chance);
  Aim opening_aim() const;
  Aim random_aim(Aim::Kind kind, Chance& chance) const;
  /// Returns the points that its search starts from.
  std::vector<const Ticket*> aim_at_gap(Aim& aim, Chance& chance);
  Problem inner_problem(Chance& chance) const;
  void move_start(Problem& inner, const Aim& aim, Chance& chance) const;

  const Problem& problem_;
  const Space& space_;
  Members& members_;
  const Recent& recent_;
  /// By the number of searches before each.
  std::map<Index, AimedSearch> searches_;
  Index started_ = 0, current_ = 0;
  /// By Aim::Kind.
  Yields<4> yields_{1.5};
  bool diverged_ = false;
};

}  // namespace natevo::detail
