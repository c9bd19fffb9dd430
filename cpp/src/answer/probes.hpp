#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "answer/answer.hpp"
#include "answer/slopes.hpp"
#include "answer/uncertainty.hpp"

namespace natevo::detail {

/// The evaluations around one point, in rounds whose points do not depend on each other.
///  1. Each variable moves alone: a small step to each side, or to each other choice.
///  2. All real variables jiggle at once, by a thousandth of that step, and then one alone, in
///     case they all went along a ridge. This shows kinks and noise.
///  3. A variable whose step made no difference, or gained, takes ever longer ones.
/// On a smooth minimum that makes 2 d + 3 evaluations.
class Probes final : public PointSource {
 public:
  /// What is known of one coordinate, in the user's units.
  struct Axis {
    double step;
    /// The longest step that gained, or the end of the level around the centre.
    double reach = 0;
    /// At the last step: the least change of the value on a feasible side, and the largest on any.
    double least_change = 0, most_change = 0;
    /// The lowest value along it, and by how much the last step lowered that.
    double lowest, gain = 0;
    /// 1 or -1 if a bound or a failure bars the other side, else 0.
    double open_side = 0;
    /// 1 once a step has changed some output.
    double measured = 0;
  };

  /// Refers to both.
  Probes(const Problem& problem, const Space& space);

  /// Begins round 1. The generation number seeds the sides that are left to chance.
  void surround(const Answer& answer, Index generation);
  /// Begins a round on the line to `other`: halfway, and twice close to the centre.
  void aim_at(std::span<const double> other);
  /// Returns false if none is needed.
  bool begin_next_round();

  /// How many probes of this round are missing.
  Index missing() const { return round_size() - done_; }
  /// Row 0 is the first missing probe. Further jiggles fill up a generation.
  void points(Index generation, Index first, Index count, Buffer out) override;
  void write(Index row, Buffer out) const;
  /// Takes the outcome of the first missing probe. Every probe passes through here.
  void record(const Outcomes& outcomes, Index row);

  // What they have shown, once no round is needed.

  double centre_value() const { return slopes_.centre()[0]; }
  Slopes::Assessment assess() const;
  std::vector<double> covariance() const { return uncertainty_.covariance(); }
  /// The most that a jiggle changed the value.
  double blur() const;
  /// No step of any length changed the value.
  bool level() const { return !varied_; }
  /// The value stayed the same over a step, and then changed at once.
  bool jumped() const { return jumped_; }
  /// +inf if that point failed or was infeasible.
  double halfway_value() const { return halfway_value_; }
  /// How far the value rose close to the centre, as it does beside a lucky one.
  double roughness() const { return roughness_; }
  /// The width at which a search takes steps like the longest that gained.
  double gaining_width() const { return gaining_width_; }

  // For coordinate j, in the user's units.

  const Axis& axis(Index j) const { return axes_[j]; }
  double centre(Index j) const { return centre_[space_.variable(j)]; }
  double scale(Index j) const { return space_.scale(j, centre(j)); }
  double first_step(Index j) const;
  /// The far end of the last line.
  double other(Index j) const { return other_[space_.variable(j)]; }

  void visit(StateVisitor& visitor);

 private:
  enum class Round : std::uint8_t { all_variables, jiggles, longer_steps, line };

  Index round_size() const;
  double jiggle(Index j) const;
  /// The value of coordinate j in the first or the second probe of its pair.
  double stepped(Index j, Index second) const;
  void move(Index probe, std::span<double> point) const;
  void finish_pair(Index j, Readings second, bool second_feasible);
  bool wants_longer_step(Index j, double faintest) const;

  const Problem& problem_;
  const Space& space_;
  Round round_ = Round::all_variables;
  Index done_ = 0, generation_ = 0, lone_ = 0;
  std::vector<double> centre_, other_;
  std::vector<Axis> axes_;
  /// The coordinates that take longer steps.
  std::vector<std::int64_t> open_;
  Slopes slopes_;
  Uncertainty uncertainty_;
  /// The readings of the first probe of a pair, and of the jiggles.
  std::vector<double> first_, jiggled_;
  bool first_feasible_ = false, varied_ = false, jumped_ = false;
  double noise_ = 0, gaining_width_ = 0, halfway_value_ = 0, roughness_ = 0;
};

}  // namespace natevo::detail
