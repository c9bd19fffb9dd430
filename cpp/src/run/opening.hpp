#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "problem/space.hpp"

namespace natevo::detail {

/// The single points that minimize evaluates around its first generation.
///  1. x0, so that a good start is never lost.
///  2. Where sigma0 was taken from an x0 near 0: x0 with that variable moved, further and further
///     until the objective notices.
///  3. After the first generation: ever longer steps from x0 through the best point, for as long as
///     they improve on it. Several in a row show that sigma0 is far too small.
/// Without 2 and 3 a search takes hundreds of generations to widen, or stops without doing so.
class Opening {
 public:
  enum class Outcome : std::uint8_t { none, restart_at_x0, restart_at_best, diverged };

  /// It does nothing until begin().
  Opening(const Problem& problem, Space& space) : problem_(problem), space_(space) {}

  void begin();
  /// Ask and tell have no place for single points.
  void abandon() { stage_ = Stage::done; }
  /// A method that steps after each evaluation lengthens its own steps.
  void skip_line() {
    if (stage_ == Stage::waiting) stage_ = Stage::done;
  }
  bool wants_point() const {
    return stage_ == Stage::x0 || stage_ == Stage::nudge || stage_ == Stage::line;
  }
  bool needs_best() const { return stage_ == Stage::line; }
  /// Entry i of the wanted point.
  double point(Index i, std::span<const double> best) const;

  /// `improved`: the point is the best so far. `too_far`: it is beyond any sensible optimum.
  Outcome record(double value, bool improved, bool too_far);
  void after_generation(bool improved);

  void visit(StateVisitor& visitor);

 private:
  enum class Stage : std::uint8_t { done, x0, nudge, waiting, line };

  Outcome next_nudge(Index from);

  const Problem& problem_;
  Space& space_;
  Stage stage_ = Stage::done;
  double start_value_ = 0;
  /// The coordinate being nudged, and how many were.
  Index coordinate_ = 0, nudged_ = 0;
  /// How often a step has been lengthened in this stage.
  Index successes_ = 0;
};

}  // namespace natevo::detail
