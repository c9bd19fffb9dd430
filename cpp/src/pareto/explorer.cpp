#include "pareto/explorer.hpp"

#include <algorithm>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// Attempts at a new point by the moves, and then by scattering.
constexpr Index most_attempts = 20, most_scatterings = 200;

// The searches' share is min(most_trust, need * min(1, (trusted_age / age)^trust_power)), with
// need = least_trust + rough_trust * roughness^1.5 + young_age / age. Until searching_age it is 1.
constexpr double searching_age = 5;
constexpr double young_age = 2;
constexpr double trusted_age = 200;
constexpr double trust_power = 0.7;
constexpr double least_trust = 0.05;
constexpr double rough_trust = 1;
constexpr double most_trust = 0.7;
constexpr double roughness_memory = 10;

/// A move's share goes with this power of its yield.
constexpr double yield_power = 2;
/// The shares that moves have beside their yields.
constexpr double move_floor = 0.03;
constexpr double single_floor = 0.35;
constexpr double outward_floor = 0.2;
/// Yields fade over least_memory evaluations, and this share of all so far.
constexpr double least_memory = 20;
constexpr double memory_share = 0.05;

}  // namespace

Explorer::Explorer(const Problem& problem, const Space& space)
    : problem_(problem),
      space_(space),
      members_(problem),
      recent_(problem, space),
      searches_(problem, space, members_, recent_),
      yields_(yield_power) {
  for (Index i = 0; i < problem.size(); ++i)
    possible_ *= problem.bounds(i).high - problem.bounds(i).low + 1;
  if (space.has_reals()) possible_ = HUGE_VAL;
}

double Explorer::age() const {
  return static_cast<double>(learnt_) / static_cast<double>(free_variables(space_) + 1);
}

Move Explorer::choose_move(Chance& chance) const {
  if (members_.empty() || age() < searching_age) return Move::search;
  // A search gains nothing until it has arrived, so it gets a share on trust.
  const double need = least_trust + rough_trust * std::pow(roughness_, 1.5) + young_age / age();
  const double trust = need * std::min(1.0, std::pow(trusted_age / age(), trust_power));
  if (chance.uniform() < std::min(trust, most_trust)) return Move::search;
  // There is nothing to fill in, but the front may go on elsewhere.
  if (!members_.have_breadth(space_)) return chance.uniform() < 0.5 ? Move::search : Move::single;
  Yields<move_count>::Shares floors;
  floors.fill(move_floor);
  // These two gain seldom, but then much.
  floors[static_cast<std::size_t>(Move::single)] += single_floor * roughness_;
  floors[static_cast<std::size_t>(Move::outward)] += outward_floor / std::sqrt(1 + age() / 30);
  return static_cast<Move>(yields_.draw(floors, chance));
}

bool Explorer::attempt(Chance& chance, Source& source, std::vector<double>& x) {
  source = {choose_move(chance)};
  if (source.move == Move::search) {
    const std::optional<Searches::Handle> trial = searches_.suggest(age(), chance, x);
    if (!trial) return false;
    source.trial = *trial;
  } else {
    x = varied_point(source.move, members_, space_, chance);
  }
  const std::uint64_t key = key_of(x);
  if (const Ticket* earlier = recent_.find(key)) {
    searches_.observe(source.trial, *earlier, 0);
    return false;
  }
  if (!out_.contains(key)) return true;
  searches_.cancel(source.trial);
  return false;
}

std::vector<double> Explorer::propose() {
  Chance chance(problem_.seed(), proposed_++);
  Source source;
  std::vector<double> x;
  bool found = false;
  for (Index count = 0; count < most_attempts && !found && !exhausted(); ++count)
    found = attempt(chance, source, x);
  for (Index count = 0; count < most_scatterings && !found; ++count) {
    source = {};
    x = scattered_point(problem_.x0, space_, chance);
    found = exhausted() || (recent_.find(key_of(x)) == nullptr && !out_.contains(key_of(x)));
  }
  out_.emplace(key_of(x), source);
  return x;
}

void Explorer::learn(Ticket point, const Quality& quality) {
  point.id = learnt_++;
  if (!std::isfinite(quality.value)) point.value = std::nan("");
  const Index size = members_.size();
  const double gain = std::isfinite(quality.value) && quality.feasible ? members_.offer(point) : 0;
  const auto [first, end] = out_.equal_range(key_of(point.x));
  if (first != end) {
    const Source source = out_.extract(first).mapped();
    searches_.observe(source.trial, point, gain);
    yields_.note(static_cast<std::size_t>(source.move), gain,
                 least_memory + memory_share * static_cast<double>(learnt_));
    if (source.move == Move::between || source.move == Move::chord || source.move == Move::across)
      roughness_ += ((members_.size() > size ? 0 : 1) - roughness_) / roughness_memory;
  }
  recent_.add(std::move(point));
}

void Explorer::redirect(std::span<const double> from, std::span<const double> to) {
  const auto [first, end] = out_.equal_range(key_of(from));
  if (first == end) return;
  const Source source = out_.extract(first).mapped();
  if (to.empty()) return searches_.cancel(source.trial);
  out_.emplace(key_of(to), source);
}

void Explorer::visit(StateVisitor& visitor) {
  expect_consistent(visitor.count_of("proposed", visitor.loading() ? 0 : 1) == 1, "pareto");
  visitor.counter("proposed", proposed_);
  visitor.counter("learnt", learnt_);
  visitor("roughness", roughness_);
  visit_part(visitor, "yields", yields_);
  visit_part(visitor, "front", members_);
  expect_consistent(members_.empty() || members_.all().back()->point.id < learnt_, "pareto/learnt");
  visit_part(visitor, "recent", recent_);
  visit_part(visitor, "searches", searches_);

  const StateVisitor::Scope scope(visitor, "out");
  std::vector<std::uint64_t> keys;
  std::vector<std::int64_t> sources;
  for (const auto& [key, source] : out_) {
    keys.push_back(key);
    sources.insert(sources.end(),
                   {static_cast<Index>(source.move), source.trial.search, source.trial.id});
  }
  visit_sized(visitor, "keys", keys);
  sources.resize(3 * keys.size());
  visit_fixed(visitor, "sources", sources);
  for (std::size_t i = 0; i < keys.size() && visitor.loading(); ++i) {
    const auto row = std::span(sources).subspan(3 * i, 3);
    expect_consistent(row[0] >= 0 && row[0] <= static_cast<Index>(Move::outward), "pareto/out");
    out_.emplace(keys[i], Source{static_cast<Move>(row[0]), {row[1], row[2]}});
  }
}

}  // namespace natevo::detail
