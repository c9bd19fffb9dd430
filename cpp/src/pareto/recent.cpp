#include "pareto/recent.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

constexpr Index most_recent_points = 2048, most_recent_numbers = Index{1} << 22U;
/// A search starts from min(6 d + 20, known_numbers / d + 42) points, since many variables make a
/// model dear. Fewer would not set its first spread.
constexpr Index known_numbers = 15'000;
/// Of points around a gap, as a share of its width.
constexpr double gap_spacing = 0.1;

double median_of(std::vector<double>& numbers) {
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

double distance_between(const std::vector<double>& one, const std::vector<double>& other) {
  double sum = 0;
  for (std::size_t j = 0; j < one.size(); ++j) sum += (one[j] - other[j]) * (one[j] - other[j]);
  return std::sqrt(sum);
}

}  // namespace

Recent::Recent(const Problem& problem, const Space& space) : problem_(problem), space_(space) {
  for (Index j = 0; j < space.dimension(); ++j) per_sigma_.push_back(1 / space.sigma(j));
}

std::uint64_t key_of(std::span<const double> x) {
  std::uint64_t key = 0;
  for (const double entry : x) {
    // Adding 0 turns -0 into 0.
    key = (key ^ std::bit_cast<std::uint64_t>(entry + 0.0)) + 1;
    for (int round = 0; round < 2; ++round) key = (key ^ (key >> 32U)) * 0x9E3779B97F4A7C15U;
  }
  return key;
}

const Ticket* Recent::find(std::uint64_t key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

void Recent::add(Ticket point) {
  const auto [place, is_new] = by_key_.try_emplace(key_of(point.x));
  if (!is_new) return;
  place->second = &points_.emplace_back(std::move(point));
  const Index width = problem_.size() + problem_.outputs.constraint_count();
  if (std::ssize(points_) <= std::clamp<Index>(most_recent_numbers / width, 1, most_recent_points))
    return;
  by_key_.erase(key_of(points_.front().x));
  points_.pop_front();
}

PerObjective Recent::weights() const {
  PerObjective found{};
  for (Index i = 0; i < problem_.outputs.objective_count(); ++i) {
    std::vector<double> values;
    for (const Ticket& point : points_) {
      if (std::isfinite(point.value)) values.push_back(point.residuals[i]);
    }
    const double middle = values.empty() ? 0 : median_of(values);
    std::erase(values, middle);
    for (double& value : values) value = std::abs(value - middle);
    found[i] = values.empty() ? 1 : 1 / std::clamp(median_of(values), 1e-300, 1e300);
  }
  return found;
}

std::vector<double> Recent::position(const Ticket& point) const {
  std::vector<double> found(space_.dimension());
  for (Index j = 0; j < space_.dimension(); ++j)
    found[j] = space_.folded(j, point.x[space_.variable(j)]) * per_sigma_[j];
  return found;
}

std::vector<const Ticket*> Recent::thin(std::vector<const Ticket*> chosen,
                                        std::vector<Ranked> ranked, double distance) const {
  std::ranges::sort(ranked, [](const Ranked& a, const Ranked& b) {
    return a.first.beats(b.first) || (!b.first.beats(a.first) && a.second->id < b.second->id);
  });
  std::vector<std::vector<double>> taken;
  taken.reserve(chosen.size());
  for (const Ticket* point : chosen) taken.push_back(position(*point));
  const Index d = std::max<Index>(space_.dimension(), 1);
  const Index most = std::min(6 * d + 20, known_numbers / d + 42);
  for (const auto& [quality, point] : ranked) {
    if (std::ssize(chosen) >= most) break;
    std::vector<double> at = position(*point);
    const auto is_near = [&](const auto& other) { return distance_between(at, other) <= distance; };
    if (std::ranges::any_of(taken, is_near)) continue;
    taken.push_back(std::move(at));
    chosen.push_back(point);
  }
  return chosen;
}

std::vector<const Ticket*> Recent::best(const PerObjective& weights, const Ticket* first,
                                        double spacing) const {
  Outcomes outcome(problem_);
  outcome.reset(1);
  std::vector<Ranked> ranked;
  for (const Ticket& point : points_) {
    if (!std::isfinite(point.value)) continue;
    const PerObjective f = values_of(problem_.outputs, point);
    outcome.record(
        0, {std::inner_product(f.begin(), f.end(), weights.begin(), 0.0), point.constraints});
    if (outcome.quality(0).exists()) ranked.emplace_back(outcome.quality(0), &point);
  }
  return thin(std::vector(first == nullptr ? 0 : 1, first), std::move(ranked),
              spacing * std::sqrt(static_cast<double>(space_.dimension())));
}

std::vector<const Ticket*> Recent::around(const Ticket& one, const Ticket& other) const {
  std::vector<double> middle = position(one);
  const std::vector<double> end = position(other);
  const double width = distance_between(middle, end);
  std::ranges::transform(middle, end, middle.begin(),
                         [](double a, double b) { return (a + b) / 2; });
  std::vector<Ranked> ranked;
  for (const Ticket& point : points_) {
    if (std::isfinite(point.value))
      ranked.emplace_back(Quality{distance_between(middle, position(point)), 0, true}, &point);
  }
  return thin({&one, &other}, std::move(ranked), gap_spacing * width);
}

void Recent::visit(StateVisitor& visitor) {
  std::vector<Ticket> points(points_.begin(), points_.end());
  visit_tickets(visitor, "points", points, problem_, 0);
  if (!visitor.loading()) return;
  for (Ticket& point : points) {
    const Index count = std::ssize(point.residuals);
    expect_consistent(
        !std::isfinite(point.value) ||
            (count > 0 && count == problem_.outputs.objective_count() &&
             std::ranges::all_of(point.residuals, [](double f) { return std::isfinite(f); })),
        "pareto/recent");
    add(std::move(point));
  }
}

}  // namespace natevo::detail
