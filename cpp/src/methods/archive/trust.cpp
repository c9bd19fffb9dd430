#include "methods/archive/trust.hpp"

#include <algorithm>

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr double least_radius = 0.75;
constexpr double most_radius = 4;
/// The radius for a model that ranks its points without a fault.
constexpr double most_exact_radius = 1000;
constexpr double least_credit = 0.4;
constexpr Index doubts_per_rest = 4;
constexpr Index longest_rest = 8;
constexpr Index wary_generations = 10;
/// Enough to notice noise that strikes one evaluation in five.
constexpr Index most_repeats = 6;

/// 0 up to `low`, 1 from `high` on.
double ramp(double value, double low, double high) {
  return std::clamp((value - low) / (high - low), 0.0, 1.0);
}

}  // namespace

void Trust::note_trial(const Trial& trial) {
  credit_ += ((trial.came_last ? 0 : 1) - credit_) / 4;
  if (!trial.won) radius_ = std::max(0.6 * std::min(radius_, most_radius), least_radius);
}

bool Trust::note_generation(const Ranking& ranking) {
  wary_ = ranking.finite < ranking.size ? wary_generations : std::max<Index>(wary_ - 1, 0);
  if (rest_ == 0) return true;
  --rest_;
  return false;
}

double Trust::note_fit(double tau, const Trial& trial) {
  if (trial.won && trial.length > 0.9 * radius_) {
    radius_ = std::min(2 * radius_, tau >= 0.99 ? most_exact_radius : most_radius);
  }
  const bool useful = trial.won || (tau > 0.3 && credit_ > least_credit);
  doubt_ = useful ? 0 : std::min(doubt_ + 1, doubts_per_rest * longest_rest);
  rest_ = doubt_ / doubts_per_rest;
  // The model knows nothing of failed evaluations. Near them it would lead the mean astray, and
  // round off a shape that the ranks have fitted to their edge.
  return wary_ > 0 ? 0 : ramp(tau, 0.4, 0.9) * ramp(credit_, least_credit, 0.8);
}

bool Trust::wants_repeat() const {
  return doubt_ >= doubts_per_rest && !noisy_ && repeats_ < most_repeats;
}

void Trust::note_repeat(bool same_value) {
  // With workers, repeats may still come back when no more are wanted.
  repeats_ = std::min(repeats_ + 1, most_repeats);
  noisy_ = noisy_ || !same_value;
}

bool Trust::function_is_rugged() const {
  return doubt_ >= doubts_per_rest && !noisy_ && repeats_ > 0;
}

void Trust::visit(StateVisitor& visitor) {
  visitor("radius", radius_);
  visitor("credit", credit_);
  visitor.index("doubt", doubt_, doubts_per_rest * longest_rest);
  visitor.index("rest", rest_, longest_rest);
  visitor.index("wary", wary_, wary_generations);
  visitor.index("repeats", repeats_, most_repeats);
  visitor("repeats_differed", noisy_);
}

}  // namespace natevo::detail::NATEVO_ISA
