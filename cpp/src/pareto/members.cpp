#include "pareto/members.hpp"

#include <algorithm>
#include <limits>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// worth = gap^k / (1 + tries)^patience_power, so that a gap which nothing fills gives way.
constexpr double patience_power = 2;
/// A fall of its logarithm by less than this leaves a member first in the queue.
constexpr double stale_worth = 0.2;
/// Points are the same within this share of each variable's scale, or of each value.
constexpr double same_point_share = 1e-7, same_values_share = 1e-14;

/// How far `upper` lies above `lower`, in the objective where that is most.
double excess(const PerObjective& upper, const PerObjective& lower, const PerObjective& weights) {
  double most = -HUGE_VAL;
  for (Index i = 0; i < most_objectives; ++i) {
    if (weights[i] > 0) most = std::max(most, (upper[i] - lower[i]) * weights[i]);
  }
  return most;
}

}  // namespace

PerObjective values_of(const Outputs& outputs, const Ticket& point) {
  PerObjective f{};
  for (Index i = 0; i < std::ssize(point.residuals); ++i)
    f[i] = outputs.sign(i) * point.residuals[i];
  return f;
}

bool is_same_point(const Space& space, const Ticket& one, const Ticket& other) {
  const auto is_rounding = [](double a, double b) {
    return std::abs(a - b) <= same_values_share * std::abs(a);
  };
  if (std::ranges::equal(one.residuals, other.residuals, is_rounding)) return true;
  for (Index j = 0; j < space.dimension(); ++j) {
    const Index i = space.variable(j);
    const double slack = space.is_integer(j) ? 0 : same_point_share * space.scale(j, one.x[i]);
    if (std::abs(one.x[i] - other.x[i]) > slack) return false;
  }
  return std::ranges::all_of(space.choices(), [&](Index i) { return one.x[i] == other.x[i]; });
}

bool Members::have_breadth(const Space& space) const {
  for (Index i = 1; i < problem_.outputs.objective_count() && size() > 1; ++i) {
    if (!is_same_point(space, end(0).point, end(i).point)) return true;
  }
  return false;
}

PerObjective Members::weights() const {
  PerObjective found{};
  for (Index i = 0; i < most_objectives; ++i) {
    const double range = tree_.high()[i] - tree_.low()[i];
    if (range > 0) found[i] = 1 / std::clamp(range, 1e-300, 1e300);
  }
  return found;
}

std::vector<const Members::Member*> Members::all() const {
  std::vector<const Member*> found;
  found.reserve(members_.size());
  for (const auto& [id, member] : members_) found.push_back(&member);
  std::ranges::sort(found, {}, [](const Member* member) { return member->point.id; });
  return found;
}

double Members::gap(const PerObjective& one, const PerObjective& other) const {
  // With two objectives its square is the area that the gap could add.
  const PerObjective scale = weights();
  return std::sqrt(excess(one, other, scale) * excess(other, one, scale));
}

const Members::Member& Members::facing(const PerObjective& f) const {
  const PerObjective scale = weights();
  return at(tree_.least([&](const PerObjective& other) { return excess(other, f, scale); }).id);
}

double Members::worth(const Member& member, const FrontTree::Neighbours& neighbours) const {
  double widest = 0;
  for (const FrontTree::Entry& entry : neighbours) {
    if (entry.id >= 0) widest = std::max(widest, gap(member.f, entry.f));
  }
  if (members_.size() <= 1) return HUGE_VAL;
  const auto k = static_cast<double>(problem_.outputs.objective_count());
  double found = k * std::log(widest) - patience_power * std::log1p(member.tries);
  for (const double weight : weights()) found -= weight > 0 ? std::log(weight) : 0;
  return found;
}

void Members::requeue(Member& member, double worth) {
  auto node = queue_.extract({member.worth, member.point.id});
  node.value().first = member.worth = worth;
  queue_.insert(std::move(node));
}

std::pair<const Members::Member*, const Members::Member*> Members::choose(double tries,
                                                                          Chance& chance) {
  // Gaps narrow as others enter, so the first in the queue may no longer deserve its place.
  for (;;) {
    Member& member = members_.at(queue_.begin()->second);
    const FrontTree::Neighbours neighbours = tree_.neighbours(member.f, weights());
    const double now = worth(member, neighbours);
    if (now < member.worth - stale_worth) {
      requeue(member, now);
      continue;
    }
    if (members_.size() > 1) member.tries += tries;
    requeue(member, worth(member, neighbours));
    const Member* across = nullptr;
    double highest = 0;
    for (const FrontTree::Entry& entry : neighbours) {
      if (entry.id < 0) continue;
      const double score = gap(member.f, entry.f) * std::sqrt(chance.uniform());
      if (across == nullptr || score > highest) across = &at(entry.id);
      highest = std::max(highest, score);
    }
    return {&member, across};
  }
}

const Members::Member& Members::end(Index objective) const {
  return members_.at(tree_.least([&](const PerObjective& f) { return f[objective]; }).id);
}

void Members::make_anchor(Index id) {
  Member& member = members_.at(id);
  if (!std::exchange(member.anchor, true)) anchors_.insert({member.f, id});
}

void Members::insert(Member member) {
  for (const Index id : tree_.insert({member.f, member.point.id})) {
    member.anchor = member.anchor || at(id).anchor;
    queue_.erase({at(id).worth, id});
    members_.erase(id);
  }
  if (member.anchor) anchors_.insert({member.f, member.point.id});
  queue_.emplace(member.worth, member.point.id);
  members_.emplace(member.point.id, std::move(member));
}

double Members::offer(const Ticket& point) {
  const PerObjective f = values_of(problem_.outputs, point);
  if (tree_.covers(f)) return 0;
  const PerObjective rival = empty() ? f : facing(f).f;
  insert({point, f});
  const PerObjective scale = weights();
  const FrontTree::Neighbours neighbours = tree_.neighbours(f, scale);
  Member& member = members_.at(point.id);
  requeue(member, worth(member, neighbours));
  if (members_.size() == 1) return 1;

  // A slab as thick as the point's lead, which reaches to its neighbours.
  double width = 0;
  double count = 0;
  for (const FrontTree::Entry& entry : neighbours) {
    if (entry.id < 0) continue;
    width += std::max(excess(entry.f, f, scale), excess(f, entry.f, scale));
    ++count;
  }
  const auto k = static_cast<double>(problem_.outputs.objective_count());
  const double gain = excess(rival, f, scale) * std::pow(width / count, k - 1);
  return gain > 0 ? std::min(gain, 1.0) : std::numeric_limits<double>::min();
}

void Members::visit(StateVisitor& visitor) {
  std::vector<Ticket> points;
  std::vector<double> notes;
  for (const Member* member : all()) {
    points.push_back(member->point);
    notes.insert(notes.end(), {member->tries, member->worth, member->anchor ? 1.0 : 0.0});
  }
  visit_tickets(visitor, "points", points, problem_, 0);
  notes.resize(3 * points.size());
  visit_fixed(visitor, "notes", notes);
  for (std::size_t i = 0; i < points.size() && visitor.loading(); ++i) {
    const PerObjective f = values_of(problem_.outputs, points[i]);
    expect_consistent(
        !points[i].residuals.empty() &&
            std::ssize(points[i].residuals) == problem_.outputs.objective_count() &&
            std::ranges::all_of(f, [](double value) { return std::isfinite(value); }) &&
            !tree_.covers(f) && !members_.contains(points[i].id) && !std::isnan(notes[3 * i + 1]),
        "pareto/front");
    insert({std::move(points[i]), f, notes[3 * i], notes[3 * i + 1], notes[3 * i + 2] != 0});
  }
}

}  // namespace natevo::detail
