#include "pareto/searches.hpp"

#include <algorithm>
#include <numeric>

#include "pareto/moves.hpp"
#include "shared/errors.hpp"

namespace natevo::detail {
namespace {

constexpr Index most_resting = 8;
/// A turn is worth having if it promises first_threshold / age^threshold_power, which is about what
/// filling in would gain meanwhile.
constexpr double first_threshold = 0.3;
constexpr double threshold_power = 1.5;
/// Search number i of the opening starts by the age i * opening_pace.
constexpr double opening_pace = 2.5;
/// From this age, a front that is one point is taken for a trap.
constexpr double lonely_age = 50;
/// Below this promise, a search's best point is good enough to interpolate from.
constexpr double resting_promise = 0.1;

/// The weight of an objective that only breaks ties, and of one that has a limit.
constexpr double slight_weight = 1e-3;
constexpr double limited_weight = 1e-2;
/// The share of a gap's size that a search in it can promise, and what it adds to the tries.
constexpr double gap_stake = 0.3;
constexpr double tries_of_a_search = 3;
/// It has filled the gap once a point gains filling_share * stake^k.
constexpr double filling_share = 0.7;

/// The share that each kind of aim has beside its yield, and the age over which that fades.
constexpr double kind_memory = 30;
constexpr double side_floor = 0.3;
constexpr double end_floor = 0.2;
constexpr double gap_floor = 0.6;
constexpr double afresh_floor = 0.5;
/// That of fresh starts is reached at afresh_age, and afresh_evaluations later.
constexpr double afresh_age = 100;
constexpr double afresh_evaluations = 700;

/// Of the known points that a search starts from, in units of sigma0.
constexpr double opening_spacing = 0.1;
constexpr double least_spacing = 0.01;
constexpr double most_spacing = 0.5;

}  // namespace

PerObjective Searches::weights() const {
  PerObjective found = members_.weights();
  const auto used = std::span(found).first(problem_.outputs.objective_count());
  return std::ranges::find(used, 0.0) == used.end() ? found : recent_.weights();
}

void Searches::end_turn(AimedSearch& search) {
  if (members_.empty()) return search.end_turn(HUGE_VAL);
  const Members::Member& best = search.aim().best_of(members_);
  search.end_turn(search.aim().sum(best.f));
  if (search.promise() < resting_promise) members_.make_anchor(best.point.id);
}

void Searches::choose(double age, Chance& chance) {
  const Index n = free_variables(space_);
  const double enough = first_threshold * std::pow(age + 0.1, -threshold_power);
  if (const auto found = searches_.find(current_); found != searches_.end()) {
    AimedSearch& search = found->second;
    // The very first turn only shows the scales, with a point along each axis.
    const Index length = std::max(started_ == 1 ? n + 1 : 2 * n + 6, 3 * search.points_out());
    if (search.turn() < length && (started_ == 1 || search.unrest() > 0.3 * enough)) return;
    end_turn(search);
    if (started_ == 1 && search.run().answer().leader().quality.exists()) searches_.clear();
  }
  const auto promise = [](const auto& entry) { return entry.second.promise(); };
  const auto best = std::ranges::max_element(searches_, {}, promise);
  const bool overdue =
      is_opening() && age > opening_pace * static_cast<double>(started_) && !members_.empty();
  if (best != searches_.end() && promise(*best) > enough && !overdue) {
    current_ = best->first;
  } else {
    if (std::ssize(searches_) >= most_resting)
      searches_.erase(std::ranges::min_element(searches_, {}, promise));
    start(age, chance);
  }
  searches_.at(current_).begin_turn(weights());
}

Aim Searches::opening_aim() const {
  if (started_ == 0 || problem_.outputs.objective_count() == 0) return {.weights = {1}};
  Aim aim{started_ == 1 ? Aim::Kind::side : Aim::Kind::end, weights()};
  for (Index i = 0; i < most_objectives && started_ > 1; ++i)
    aim.weights[i] *= i == started_ - 2 ? 1 : slight_weight;
  return aim;
}

Aim Searches::random_aim(Aim::Kind kind, Chance& chance) const {
  const Index k = problem_.outputs.objective_count();
  Aim aim{kind, weights()};
  const bool at_end =
      kind == Aim::Kind::end || (kind == Aim::Kind::afresh && chance.uniform() < 0.3);
  // The bits name some objectives, but not all.
  const Index slighted = at_end ? 1 + chance.below((Index{1} << k) - 2) : 0;
  // A front that is narrow in one objective makes even a slight weight on it count.
  const double slight = chance.uniform() < 0.5 ? slight_weight : 0;
  for (Index i = 0; i < k && kind != Aim::Kind::gap; ++i)
    aim.weights[i] *= (slighted >> i) % 2 == 1 ? slight : 0.01 - std::log(1 - chance.uniform());
  return aim;
}

std::vector<const Ticket*> Searches::aim_at_gap(Aim& aim, Chance& chance) {
  const auto [member, other] = members_.choose(tries_of_a_search, chance);
  const Members::Member& one = *member;
  if (other == nullptr) return {&one.point};
  const Index k = problem_.outputs.objective_count();
  const Index free = chance.below(k);
  for (Index i = 0; i < k; ++i) {
    if (i == free) continue;
    aim.limits[i] = std::midpoint(one.f[i], other->f[i]);
    aim.weights[i] *= limited_weight;
  }
  aim.stake = gap_stake * members_.gap(one.f, other->f);
  return recent_.around(one.point, other->point);
}

void Searches::start(double age, Chance& chance) {
  Aim aim;
  if (is_opening() || problem_.outputs.objective_count() == 0) {
    aim = opening_aim();
  } else if (members_.empty() || (age > lonely_age && !members_.have_breadth(space_))) {
    aim = random_aim(chance.uniform() < 0.5 ? Aim::Kind::afresh : Aim::Kind::side, chance);
  } else {
    // A fresh start takes long to catch up, so a short run is better off without.
    const double ripe_age =
        afresh_age + afresh_evaluations / static_cast<double>(free_variables(space_) + 1);
    const double afresh = afresh_floor * std::min(1.0, std::pow(age / ripe_age, 2));
    const std::size_t kind = yields_.draw({side_floor, end_floor, gap_floor, afresh}, chance);
    aim = random_aim(static_cast<Aim::Kind>(kind), chance);
  }
  std::vector<const Ticket*> known;
  if (aim.kind == Aim::Kind::gap) {
    known = aim_at_gap(aim, chance);
  } else if (aim.kind != Aim::Kind::afresh) {
    // The wider they lie, the more ripples the search looks past.
    const double spacing =
        is_opening() ? opening_spacing : chance.log_uniform(least_spacing, most_spacing);
    known = recent_.best(aim.weights, members_.empty() ? nullptr : &aim.best_of(members_).point,
                         spacing);
  }
  Problem inner = inner_problem(chance);
  if (known.empty() && started_ > 0) move_start(inner, aim, chance);
  AimedSearch search(problem_);
  search.begin(std::move(inner), aim, known);
  current_ = started_++;
  searches_.emplace(current_, std::move(search));
}

Problem Searches::inner_problem(Chance& chance) const {
  Problem inner = problem_;
  const Options& outer = problem_.options;
  inner.options = {.method = outer.method,
                   .sigma0 = outer.sigma0,
                   .bounds = outer.bounds,
                   .constraints = outer.constraints,
                   .constraint_tolerance = outer.constraint_tolerance,
                   .seed = chance.bits(),
                   .threads = outer.threads,
                   .keep_evaluations = 0};
  inner.outputs = Outputs(inner.options);
  return inner;
}

void Searches::move_start(Problem& inner, const Aim& aim, Chance& chance) const {
  // Large generations follow a trend across hills, and steps from elsewhere find another basin.
  const bool large = members_.have_breadth(space_) && chance.uniform() < 0.5;
  if (large) inner.options.popsize = 2 * default_popsize(problem_.size());
  inner.x0 = large ? aim.best_of(members_).point.x : scattered_point(problem_.x0, space_, chance);
  for (std::size_t i = 0; i < inner.variables.size(); ++i)
    std::visit([&](auto& type) { type.start = inner.x0[i]; }, inner.variables[i].type);
  // The default sigma0 would follow the new start.
  std::vector<double>& sigma0 = inner.options.sigma0.values;
  sigma0.assign(problem_.size(), 1);
  for (Index j = 0; j < space_.dimension(); ++j)
    sigma0[space_.variable(j)] = space_.sigma(j) * (large ? 0.5 : 1);
}

std::optional<Searches::Handle> Searches::suggest(double age, Chance& chance,
                                                  std::vector<double>& x) {
  choose(age, chance);
  AimedSearch& search = searches_.at(current_);
  if (const Ticket* ticket = search.suggest()) {
    x = ticket->x;
    return Handle{current_, ticket->id};
  }
  end_turn(search);
  diverged_ = diverged_ || search.run().status() == Status::diverged;
  searches_.erase(current_);
  return std::nullopt;
}

AimedSearch* Searches::owner(Handle handle) {
  const auto found = searches_.find(handle.search);
  return found != searches_.end() && found->second.awaits(handle.id) ? &found->second : nullptr;
}

void Searches::observe(Handle handle, const Ticket& point, double gain) {
  AimedSearch* const search = owner(handle);
  if (search == nullptr) return;
  search->observe(handle.id, point);
  // The opening has the easy gains.
  if (handle.search < 2 + problem_.outputs.objective_count()) return;
  yields_.note(static_cast<std::size_t>(search->aim().kind), gain,
               kind_memory * static_cast<double>(free_variables(space_) + 1));
  // A point in the gap is all that was wanted, and its last digits would cost as much again.
  const auto k = static_cast<double>(problem_.outputs.objective_count());
  if (search->aim().kind == Aim::Kind::gap &&
      gain > filling_share * std::pow(search->aim().stake, k))
    searches_.erase(handle.search);
}

void Searches::cancel(Handle handle) {
  if (AimedSearch* const search = owner(handle)) search->cancel(handle.id);
}

void Searches::visit(StateVisitor& visitor) {
  visitor.counter("started", started_);
  visitor.counter("current", current_);
  visitor("diverged", diverged_);
  visit_part(visitor, "yields", yields_);
  std::vector<std::int64_t> numbers;
  numbers.reserve(searches_.size());
  for (const auto& [number, search] : searches_) numbers.push_back(number);
  visit_sized(visitor, "numbers", numbers);
  for (const Index number : numbers) {
    expect_consistent(number >= 0 && number < started_, "pareto/searches");
    AimedSearch& search = searches_.try_emplace(number, problem_).first->second;
    visit_part(visitor, text(number).c_str(), search);
  }
}

}  // namespace natevo::detail
