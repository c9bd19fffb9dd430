#include "run/restarts.hpp"

#include <algorithm>
#include <cmath>

#include "shared/fields.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {
namespace {

constexpr Index most_doublings = 9;
/// The share of the evaluations that small searches get. With residuals they are far cheaper.
constexpr double small_share = 0.5, small_share_of_fits = 0.9;
constexpr Index start_candidates = 4, most_visited = 256;
/// |residuals - those of the minimum|^2 < same_fit * their sum of squares: it is the same fit,
/// however far apart the variables that the data do not fix may lie.
constexpr double same_fit = 0.01;

}  // namespace

/// Shares the evaluations between searches with the first population and ever larger ones, as
/// BIPOP-CMA-ES does (Hansen, 2009). Large ones see through ripples on a bowl. Where the basins
/// have no such order, only many small ones find the best.
Index Restarts::next_doublings(Index evaluations) {
  if (small_) spent_small_ += evaluations - spent_;
  spent_ = evaluations;
  const double share =
      recipe_.problem.outputs.residual_count() > 0 ? small_share_of_fits : small_share;
  small_ = static_cast<double>(spent_small_) < share * static_cast<double>(spent_);
  if (!small_ && doublings_ < most_doublings) ++doublings_;
  return small_ ? 0 : doublings_;
}

void Restarts::remember(std::span<const double> point) {
  const Space& space = recipe_.space;
  if (std::ssize(visited_) >= most_visited * space.dimension())
    visited_.erase(visited_.begin(), visited_.begin() + space.dimension());
  for (Index j = 0; j < space.dimension(); ++j)
    visited_.push_back(space.folded(j, point[space.variable(j)]));
}

std::vector<double> Restarts::unexplored(std::span<const double> centre) const {
  const Space& space = recipe_.space;
  const Index d = space.dimension();
  const Stream stream{recipe_.problem.seed(), static_cast<std::uint64_t>(spent_), restart_channel};
  std::vector<double> position(d);
  std::vector<double> farthest;
  double most = -1;
  for (Index k = 0; k < start_candidates; ++k) {
    space.encode(centre, position.data());
    for (Index j = 0; j < d; ++j)
      position[j] = space.scattered(j, position[j], random_uniform(stream, k * d + j));
    std::vector<double> point = space.decode(position);
    for (Index j = 0; j < d; ++j) position[j] = space.folded(j, point[space.variable(j)]);
    double nearest = HUGE_VAL;
    for (Index at = 0; at < std::ssize(visited_); at += d) {
      double squares = 0;
      for (Index j = 0; j < d; ++j)
        squares += std::pow((position[j] - visited_[at + j]) / space.sigma(j), 2);
      nearest = std::min(nearest, squares);
    }
    if (!farthest.empty() && !(nearest > most)) continue;
    most = nearest;
    farthest = std::move(point);
  }
  return farthest;
}

Restarts::Choice Restarts::next(const Sampler& ended, Index evaluations,
                                std::span<const double> best) {
  ++count_;
  const Problem& problem = recipe_.problem;
  const Index first_size = recipe_.plan.popsize;
  // The best point says where good values lie, and x0 keeps the searches from all ending there.
  std::vector<double> centre = problem.x0;
  for (std::size_t i = 0; i < best.size(); ++i) centre[i] += (best[i] - centre[i]) / 2;

  // With a model, a small search finds the bottom of a basin cheaply. A cap on the restarts is
  // better spent on large ones.
  if (!takes_turns()) {
    const Index doubled = 2 * ended.popsize();
    const bool grows = doubled <= first_size << most_doublings && recipe_.fits(doubled);
    return {centre, true, 1, grows ? doubled : ended.popsize()};
  }
  if (visited_.empty()) remember(problem.x0);
  std::vector<double> end(problem.size());
  ended.mean(std::span(end));
  remember(end);
  Index doublings = next_doublings(evaluations);
  while (doublings > 0 && !recipe_.fits(first_size << doublings)) --doublings;
  if (!small_) return {centre, true, 1, first_size << doublings};
  centre = unexplored(centre);
  remember(centre);
  return {centre, false, small_search_width, first_size};
}

bool Restarts::is_futile(const Outcomes& outcomes, Index evaluations,
                         std::span<const double> residuals) const {
  const std::optional<Index> row = outcomes.row_beating({});
  // Another start costs less than finding a way out of the failures.
  if (!row) return takes_turns() && small_ && evaluations == spent_ + outcomes.size();
  double apart = 0;
  double squares = 0;
  for (std::size_t k = 0; k < residuals.size(); ++k) {
    apart += std::pow(outcomes.residuals()[*row][k] - residuals[k], 2);
    squares += residuals[k] * residuals[k];
  }
  return apart < same_fit * squares;
}

void Restarts::visit(StateVisitor& visitor) {
  visitor.counter("restarts", count_);
  const StateVisitor::Scope scope(visitor, "shares");
  visitor("search_is_small", small_);
  visitor.counter("spent_before_search", spent_);
  visitor.counter("spent_in_small_searches", spent_small_);
  visitor.index("doublings", doublings_, most_doublings);
  visit_sized(visitor, "visited", visited_);
  expect_consistent(std::ssize(visited_) % std::max<Index>(recipe_.space.dimension(), 1) == 0,
                    "visited");
}

}  // namespace natevo::detail
