#include "pareto/moves.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace natevo::detail {
namespace {

using Member = Members::Member;

/// Farther out, a search could no longer start.
constexpr double farthest_entry = 1e100;
/// How many gaps away another member may be.
constexpr double near_reach = 10;
constexpr double far_reach = 100;
/// In units of sigma0. The longest end on a bound, where optima often lie.
constexpr double shortest_single = 0.1;
constexpr double longest_single = 4;

double random_choice(const Space& space, Index i, Chance& chance) {
  const auto last = static_cast<Index>(space.representable(i, HUGE_VAL));
  return static_cast<double>(chance.below(last + 1));
}

/// Builds a point from a member and those around it.
class Mover {
 public:
  Mover(Members& members, const Space& space, Chance& chance)
      : members_(members), space_(space), chance_(chance), d(space.dimension()), shift_(d) {}

  std::vector<double> make(Move move) {
    if (move == Move::outward) {
      parent_ = &members_.end(chance_);
    } else {
      std::tie(parent_, neighbour_) = members_.choose(1, chance_);
    }
    x_ = parent_->point.x;
    if (neighbour_ != nullptr) {
      vary(move);
    } else if (move == Move::outward && members_.size() > 1 && chance_.uniform() < 0.5) {
      add(*parent_, members_.end(chance_), chance_.log_uniform(0.05, 1));
    } else {
      single();
    }
    for (Index j = 0; j < d; ++j) apply(j);
    return std::move(x_);
  }

 private:
  void vary(Move move) {
    switch (move) {
      case Move::between:
        return between();
      case Move::chord:
        between();
        return project();
      case Move::across: {
        const Member& other = donor(*parent_, far_reach);
        return add(other, *parent_, 0.6 * chance_.uniform());
      }
      case Move::beyond: {
        const Member& other = donor(*parent_, near_reach);
        return add(*parent_, other, chance_.log_uniform(0.2, 2));
      }
      case Move::difference: {
        const Member& one = donor(*parent_, far_reach / 3);
        const Member& other = donor(one, near_reach);
        return add(one, other, chance_.log_uniform(0.2, 1));
      }
      case Move::normal:
        return normal();
      case Move::cross:
        return cross();
      default:
        return single();
    }
  }

  double offset(Index j, const Member& to, const Member& from) const {
    const Index i = space_.variable(j);
    return space_.folded(j, to.point.x[i]) - space_.folded(j, from.point.x[i]);
  }

  void add(const Member& to, const Member& from, double share) {
    for (Index j = 0; j < d; ++j) shift_[j] += share * offset(j, to, from);
  }

  void apply(Index j) {
    if (shift_[j] == 0) return;
    double& x = x_[space_.variable(j)];
    double moved = space_.is_log(j) ? x * std::exp(shift_[j]) : x + shift_[j];
    // Rounding by chance lets a short move change an integer now and then.
    if (space_.is_integer(j)) moved += chance_.uniform() - 0.5;
    if (std::abs(moved) < farthest_entry) x = space_.nearest(j, moved);
  }

  /// Another member, from one to `reach` gaps away.
  const Member& donor(const Member& from, double reach) {
    // What has failed nearby is tried farther out.
    const double gap = members_.gap(parent_->f, neighbour_->f) * std::sqrt(parent_->tries);
    const double distance = std::min(gap * chance_.log_uniform(1, reach), 1.0);
    const PerObjective weights = members_.weights();
    PerObjective aim = from.f;
    for (Index i = 0; i < most_objectives; ++i) {
      if (weights[i] > 0) aim[i] += distance * chance_.normal() / weights[i];
    }
    const Member& found = members_.facing(aim);
    if (&found != &from) return found;
    return &from == neighbour_ ? *parent_ : *neighbour_;
  }

  void between() {
    const double slack = parent_->tries > 1 ? 0.6 : 0.1;
    add(*neighbour_, *parent_, 0.5 + slack * (chance_.uniform() - 0.5));
    for (const Index i : space_.choices()) {
      if (chance_.uniform() < 0.5) x_[i] = neighbour_->point.x[i];
    }
  }

  /// Goes on to the nearest point of the plane through the anchors around it.
  void project() {
    PerObjective middle;
    for (Index i = 0; i < most_objectives; ++i)
      middle[i] = parent_->f[i] / 2 + neighbour_->f[i] / 2;
    std::vector<const Member*> corners;
    for (const FrontTree::Entry& entry :
         members_.anchors().neighbours(middle, members_.weights())) {
      if (entry.id >= 0) corners.push_back(&members_.at(entry.id));
    }
    if (corners.size() < 2) return;
    std::vector<double> rest(d);
    for (Index j = 0; j < d; ++j)
      rest[j] = (shift_[j] + offset(j, *parent_, *corners[0])) / space_.sigma(j);
    std::vector<std::vector<double>> sides;
    const auto remove_part = [](std::vector<double>& from, const std::vector<double>& along) {
      const double length = std::inner_product(along.begin(), along.end(), along.begin(), 1e-300);
      const double share =
          std::inner_product(from.begin(), from.end(), along.begin(), 0.0) / length;
      for (std::size_t j = 0; j < from.size(); ++j) from[j] -= share * along[j];
    };
    for (const Member* corner : std::span(corners).subspan(1)) {
      std::vector<double> side(d);
      for (Index j = 0; j < d; ++j) side[j] = offset(j, *corner, *corners[0]) / space_.sigma(j);
      for (const std::vector<double>& earlier : sides) remove_part(side, earlier);
      remove_part(rest, sides.emplace_back(std::move(side)));
    }
    for (Index j = 0; j < d; ++j) shift_[j] -= rest[j] * space_.sigma(j);
  }

  void normal() {
    double sum = 0;
    for (Index j = 0; j < d; ++j)
      sum +=
          std::pow(offset(j, *neighbour_, *parent_) / space_.sigma(j), 2) / static_cast<double>(d);
    const double size = chance_.log_uniform(0.03, 1) * (sum > 0 ? std::sqrt(sum) : 1);
    for (Index j = 0; j < d; ++j) shift_[j] = size * space_.sigma(j) * chance_.normal();
    for (const Index i : space_.choices()) {
      if (chance_.below(std::ssize(x_)) == 0) x_[i] = random_choice(space_, i, chance_);
    }
  }

  void single() {
    const Index j = chance_.below(free_variables(space_));
    if (j >= d) {
      const Index i = space_.choices()[j - d];
      x_[i] = random_choice(space_, i, chance_);
    } else {
      shift_[j] = space_.sigma(j) * chance_.log_uniform(shortest_single, longest_single);
      shift_[j] *= chance_.normal();
      if (space_.is_integer(j) && !space_.is_log(j)) shift_[j] += std::copysign(0.5, shift_[j]);
    }
  }

  void cross() {
    const Member& other = donor(*parent_, far_reach);
    const double share = std::max(chance_.uniform() * 0.5, 1 / static_cast<double>(x_.size()));
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (chance_.uniform() < share) x_[i] = other.point.x[i];
    }
  }

  Members& members_;
  const Space& space_;
  Chance& chance_;
  Index d;
  const Member *parent_ = nullptr, *neighbour_ = nullptr;
  std::vector<double> x_;
  /// Of the folded coordinates.
  std::vector<double> shift_;
};

}  // namespace

std::vector<double> varied_point(Move move, Members& members, const Space& space, Chance& chance) {
  return Mover(members, space, chance).make(move);
}

std::vector<double> scattered_point(std::vector<double> centre, const Space& space,
                                    Chance& chance) {
  for (Index j = 0; j < space.dimension(); ++j) {
    double& x = centre[space.variable(j)];
    const double drawn = space.scattered(j, space.folded(j, x), chance.uniform());
    x = space.nearest(j, std::clamp(space.value(j, drawn), -farthest_entry, farthest_entry));
  }
  for (const Index i : space.choices()) centre[i] = random_choice(space, i, chance);
  return centre;
}

}  // namespace natevo::detail
