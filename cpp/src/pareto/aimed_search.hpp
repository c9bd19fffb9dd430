#pragma once

#include <algorithm>
#include <memory>

#include "pareto/members.hpp"
#include "run/run.hpp"

namespace natevo::detail {

/// A problem with one objective: the least weighted sum, with no objective above its limit.
struct Aim {
  enum class Kind : std::uint8_t {
    /// Random weights.
    side,
    /// Some objectives hardly count.
    end,
    /// Limits through the middle of a gap, which reach where the front is concave.
    gap,
    /// Random weights, and no known points to hold it in their basin.
    afresh,
  };

  Kind kind = Kind::side;
  PerObjective weights{};
  PerObjective limits{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
  /// The most that it can promise.
  double stake = 1;

  double sum(const PerObjective& f) const;
  /// The member that suits it best. There must be one.
  const Members::Member& best_of(const Members& members) const;
};

/// A whole run of its own towards one aim, which takes turns with others. Its gains are shares of a
/// unit: how much its sum varies over the front.
class AimedSearch {
 public:
  /// Refers to the problem. The search is empty until it is begun or loaded.
  explicit AimedSearch(const Problem& problem) : outer_(&problem) {}

  void begin(Problem inner, const Aim& aim, std::span<const Ticket* const> known);
  /// Null once the search has ended.
  const Ticket* suggest();
  void observe(Index id, const Ticket& point);
  void cancel(Index id) { run_->trials().cancel(id); }

  const Aim& aim() const { return aim_; }
  const Run& run() const { return *run_; }
  bool awaits(Index id) const {
    return std::ranges::binary_search(run_->trials().pending(), id, {}, &Ticket::id);
  }
  Index points_out() const { return std::ssize(run_->trials().pending()); }

  /// `weights` is one over the scale of each objective.
  void begin_turn(const PerObjective& weights);
  /// `record` is the least sum that the front has.
  void end_turn(double record);
  /// The evaluations of the present turn.
  Index turn() const { return turn_; }
  /// How far its latest values lay from its best: small once it is only adding digits.
  double unrest() const;
  /// What another turn may gain.
  double promise() const;

  void visit(StateVisitor& visitor);

 private:
  Quality best() const { return run_->answer().leader().quality; }
  Outcome outcome_of(const Ticket& point) const;
  std::vector<double> declared_constraints(const Ticket& point) const;

  const Problem* outer_;
  std::unique_ptr<Run> run_;
  Aim aim_;
  double unit_ = 1;
  /// The best point as the turn began.
  Quality before_;
  Index turn_ = 0, turns_ = 0;
  /// The most that a turn has gained, fading.
  double gain_ = 0;
  /// For the latest two values.
  std::array<double, 2> distances_{HUGE_VAL, HUGE_VAL};
};

}  // namespace natevo::detail
