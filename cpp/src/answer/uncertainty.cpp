#include "answer/uncertainty.hpp"

#include <algorithm>
#include <cmath>

#include "shared/backend.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// Beyond these, the covariance or the slopes would outweigh the search.
constexpr Index most_fitted_variables = 1000, most_fit_slopes = Index{1} << 27U;
/// |right slopes - left slopes| <= share * |their mean|. Curvature alone leaves the mean far better
/// than that, and rounding or noise does not.
constexpr double good_disagreement = 0.01, most_disagreement = 0.1;

}  // namespace

void Uncertainty::surround(std::span<const double> residuals, std::span<const double> constraints) {
  const Index d = space_.dimension();
  centre_.assign(residuals.begin(), residuals.end());
  centre_.insert(centre_.end(), constraints.begin(), constraints.end());
  const bool too_large = problem_.size() > most_fitted_variables || d * width() > most_fit_slopes;
  if (residuals.empty() || too_large) centre_.clear();
  const Index rows = idle() ? 0 : d;
  first_slopes_.assign(width(), 0.0);
  slopes_.assign(rows * width(), 0.0);
  standings_.assign(rows, held);
  steps_.assign(rows, 0.0);
  disagreements_.assign(rows, HUGE_VAL);
}

std::vector<double> Uncertainty::slopes_to(double offset, const Outcomes& outcomes,
                                           Index row) const {
  const std::span<const double> residuals = outcomes.residuals()[row];
  const std::span<const double> constraints = outcomes.constraints()[row];
  std::vector<double> slopes(residuals.begin(), residuals.end());
  slopes.insert(slopes.end(), constraints.begin(), constraints.end());
  const bool failed = !outcomes.quality(row).exists();
  for (Index k = 0; k < width(); ++k)
    slopes[k] = failed ? std::nan("") : (slopes[k] - centre_[k]) / offset;
  return slopes;
}

void Uncertainty::note_first(double offset, const Outcomes& outcomes, Index row) {
  if (idle()) return;
  first_offset_ = offset;
  first_slopes_ = slopes_to(offset, outcomes, row);
}

void Uncertainty::note_second(Index j, double offset, const Outcomes& outcomes, Index row) {
  if (idle() || space_.is_integer(j)) return;
  const bool first_pair = steps_[j] == 0;
  if (first_pair) steps_[j] = std::max(std::abs(offset), std::abs(first_offset_));
  if (!first_pair && (standings_[j] == held || standings_[j] == measured)) return;
  std::vector<double> slopes = slopes_to(offset, outcomes, row);
  // At a bound both probes lie on one side.
  if (!(offset * first_offset_ < 0) || std::isnan(slopes[0] + first_slopes_[0])) {
    if (standings_[j] == sharpening) standings_[j] = measured;
    return;
  }

  double apart = 0;
  double size = 0;
  for (Index k = 0; k < width(); ++k) {
    const double difference = slopes[k] - first_slopes_[k];
    // That of the parabola through the three points.
    slopes[k] -= difference * offset / (offset - first_offset_);
    if (k >= problem_.outputs.residual_count()) continue;
    apart += difference * difference;
    size += slopes[k] * slopes[k];
  }
  const bool felt = apart + size > 0;
  const double disagreement = size > 0 ? std::sqrt(apart / size) : HUGE_VAL;
  if (standings_[j] == sharpening && !(disagreement < disagreements_[j])) {
    standings_[j] = measured;
    return;
  }
  if (first_pair || felt) std::ranges::copy(slopes, slopes_.begin() + j * width());
  disagreements_[j] = disagreement;
  standings_[j] = felt ? sharpening : unfelt;
  if (disagreement <= good_disagreement) standings_[j] = measured;
}

bool Uncertainty::wants_longer_step(Index j) const {
  return !idle() && standings_[j] == sharpening;
}

/// Those with a limit that some probe has reached.
std::vector<Index> Uncertainty::active_constraints() const {
  const Outputs& outputs = problem_.outputs;
  std::vector<Index> columns;
  for (Index k = 0; k < outputs.constraint_count(); ++k) {
    const Index column = outputs.residual_count() + k;
    double reach = 0;
    for (Index j = 0; j < space_.dimension(); ++j)
      reach = std::max(reach, std::abs(slopes_[j * width() + column]) * steps_[j]);
    const double room =
        std::min(centre_[column] - outputs.low()[k], outputs.high()[k] - centre_[column]);
    if (room <= reach) columns.push_back(column);
  }
  return columns;
}

std::vector<double> Uncertainty::covariance() const {
  if (idle()) return {};
  const Index residuals = problem_.outputs.residual_count();
  const std::vector<Index> active = active_constraints();
  std::vector<Index> fitted;
  std::vector<double> Jt;
  std::vector<double> At;
  for (Index j = 0; j < space_.dimension(); ++j) {
    if (standings_[j] == held) continue;
    if (standings_[j] != unfelt && !(disagreements_[j] <= most_disagreement)) return {};
    fitted.push_back(space_.variable(j));
    const auto row = slopes_.begin() + j * width();
    Jt.insert(Jt.end(), row, row + residuals);
    for (const Index column : active) At.push_back(row[column]);
  }
  const Index p = std::ssize(fitted);
  std::vector<double> inverse(p * p);
  const Index rank = p == 0 ? 0
                            : backend().fit_covariance(Jt.data(), At.data(), p, residuals,
                                                       std::ssize(active), inverse.data());
  double squares = 0;
  for (Index k = 0; k < residuals; ++k) squares += centre_[k] * centre_[k];

  const Index n = problem_.size();
  std::vector<double> found(n * n, std::nan(""));
  for (Index i = 0; i < n; ++i) {
    if (problem_.bounds(i).low < problem_.bounds(i).high) continue;
    for (Index k = 0; k < n; ++k) found[i * n + k] = found[k * n + i] = 0;
  }
  for (Index at = 0; at < p * p; ++at) {
    const bool unknown = std::isinf(inverse[at]) || residuals <= rank;
    found[fitted[at / p] * n + fitted[at % p]] =
        unknown ? HUGE_VAL : inverse[at] * squares / static_cast<double>(residuals - rank);
  }
  return found;
}

void Uncertainty::visit(StateVisitor& visitor) {
  const Outputs& outputs = problem_.outputs;
  visit_sized(visitor, "centre", centre_);
  visit_sized(visitor, "first_slopes", first_slopes_);
  visit_sized(visitor, "slopes", slopes_);
  visitor("first_offset", first_offset_);
  visit_sized(visitor, "standings", standings_);
  visit_sized(visitor, "steps", steps_);
  visit_sized(visitor, "disagreements", disagreements_);
  const Index d = space_.dimension();
  expect_consistent(
      idle() || (problem_.size() <= most_fitted_variables && outputs.residual_count() > 0 &&
                 width() == outputs.residual_count() + outputs.constraint_count() &&
                 std::ssize(first_slopes_) == width() && std::ssize(slopes_) == d * width() &&
                 std::ssize(standings_) == d && std::ssize(steps_) == d &&
                 std::ssize(disagreements_) == d),
      "uncertainty");
}

}  // namespace natevo::detail
