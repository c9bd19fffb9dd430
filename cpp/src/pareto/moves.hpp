#pragma once

#include "pareto/members.hpp"
#include "problem/space.hpp"

namespace natevo::detail {

/// The ways to a new point. All but the first vary a member of the front, and need no model.
enum class Move : std::uint8_t {
  search,
  /// To the middle of a gap.
  between,
  /// The same, in the plane of the anchors around it, which sheds the errors of other members.
  chord,
  /// Part of the way to a farther member.
  across,
  /// Away from another member.
  beyond,
  /// By the difference of two members, which has the shape of the valley that they lie in.
  difference,
  normal,
  /// In one variable, and far.
  single,
  /// Some variables from another member.
  cross,
  /// From an end, and far, since the front may go on elsewhere.
  outward,
};
constexpr std::size_t move_count = static_cast<std::size_t>(Move::outward) + 1;

inline Index free_variables(const Space& space) {
  return space.dimension() + std::ssize(space.choices());
}

/// There must be a member.
std::vector<double> varied_point(Move move, Members& members, const Space& space, Chance& chance);
/// Anywhere that a restart around `centre` could begin.
std::vector<double> scattered_point(std::vector<double> centre, const Space& space, Chance& chance);

}  // namespace natevo::detail
