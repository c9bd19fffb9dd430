#include "search/lagrangian.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// Keeps the merits finite where no point is feasible and the weights grow without end.
constexpr double most_weight = 1e200;
/// In standard deviations of a constraint. Aiming inside makes more of the samples feasible.
constexpr double inward_shift = 0.2, far_out = 2;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add(std::span<double> sum, double factor, std::span<const double> term) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

}  // namespace

Lagrangian::Lagrangian(const Problem& problem, Index popsize) : outputs_(&problem.outputs) {
  const std::span<const double> low = problem.outputs.low();
  const std::span<const double> high = problem.outputs.high();
  for (std::size_t k = 0; k < low.size(); ++k) {
    if (std::isfinite(high[k])) terms_.push_back({k, 1, high[k], low[k] == high[k]});
    if (std::isfinite(low[k]) && low[k] < high[k]) terms_.push_back({k, -1, low[k], false});
  }
  multipliers_.resize(terms_.size());
  penalties_.resize(terms_.size());
  shifts_.resize(terms_.size());
  // No more multipliers are needed than there are variables.
  least_rows_ = std::min<Index>(3 * std::min(problem.size(), size()) + 12, 400);
  share_ = std::min(1.0, 2 / std::sqrt(static_cast<double>(problem.size())));
  patience_ = 20 + 3 * problem.size();
  resize(popsize);
}

void Lagrangian::resize(Index popsize) {
  rows_ = terms_.empty() ? 0 : std::max(least_rows_, popsize);
  window_.assign((size() + 1) * rows_, 0.0);
  seen_ = 0;
}

double Lagrangian::g(MatrixView constraints, Index k, Index row) const {
  return terms_[k].sign * (constraints[row][terms_[k].column] - terms_[k].bound);
}

std::span<const double> Lagrangian::adapt(const Outcomes& outcomes) {
  settled_ = false;
  compute_merits(outcomes);
  const Index best = std::ranges::min_element(merits_) - merits_.begin();
  if (terms_.empty() || merits_[best] == HUGE_VAL) return merits_;
  weigh(outcomes, best);
  remember(outcomes);
  const double residual = fit_multipliers();
  adapt_penalties(outcomes, best, residual);
  compute_merits(outcomes);
  const double slack = gain_from_tolerance();
  // A constraint that is cut off at 0 can get any multiplier, but then the fit explains nothing.
  settled_ = typical_ < slack && residual < 1e-3 * typical_ &&
             residual < std::max(1e-5 * slack, 1e-13 * std::abs(merits_[best])) &&
             outcomes.quality(best).feasible;
  varied_ = varied_ || std::ranges::any_of(column(size()), [](double f) { return f != 0; });
  return merits_;
}

void Lagrangian::add_terms(MatrixView constraints, std::span<double> merits) const {
  for (Index k = 0; k < size(); ++k) {
    if (!(penalties_[k] > 0)) continue;
    const double least = terms_[k].equality ? -HUGE_VAL : -multipliers_[k] / penalties_[k];
    for (Index row = 0; row < std::ssize(merits); ++row) {
      const double c = std::max(g(constraints, k, row) + shifts_[k], least);
      merits[row] += c * (multipliers_[k] + penalties_[k] * c / 2);
    }
  }
}

void Lagrangian::compute_merits(const Outcomes& outcomes) {
  merits_ = outcomes.values();
  add_terms(outcomes.constraints(), merits_);
  std::ranges::replace_if(merits_, [](double merit) { return !std::isfinite(merit); }, HUGE_VAL);
}

double Lagrangian::total_violation(MatrixView constraints, Index row) const {
  double sum = 0;
  for (Index k = 0; k < size(); ++k) {
    const double c = g(constraints, k, row);
    sum += terms_[k].equality || c > 0 || std::isnan(c) ? std::abs(c) : 0.0;
  }
  return std::isnan(sum) ? HUGE_VAL : sum;
}

std::span<const double> Lagrangian::violations(const Outcomes& outcomes) {
  work_.resize(outcomes.size());
  for (Index row = 0; row < outcomes.size(); ++row)
    work_[row] = total_violation(outcomes.constraints(), row);
  return work_;
}

std::span<const double> Lagrangian::merits(const Archive& archive) {
  const std::span<const double> values = archive.values();
  if (terms_.empty()) return values;
  archive_merits_.assign(values.begin(), values.end());
  add_terms(archive.constraints(), archive_merits_);
  for (Index row = 0; row < archive.size(); ++row) {
    double& merit = archive_merits_[row];
    if (values[row] == HUGE_VAL) merit = total_violation(archive.constraints(), row);
    if (!std::isfinite(merit)) merit = std::numeric_limits<double>::max();
  }
  return archive_merits_;
}

double Lagrangian::gain_from_tolerance() const {
  double sum = 0;
  for (Index k = 0; k < size(); ++k)
    sum += std::abs(multipliers_[k]) * std::min(tolerance(k), Outputs::loosest_tolerance);
  return sum;
}

bool Lagrangian::has_multipliers() const {
  return std::ranges::any_of(multipliers_, [](double multiplier) { return multiplier != 0; });
}

/// A few samples may lie far from the rest, by another integer or choice or up a steep wall. They
/// say nothing about the slopes near the best one, and would rule a least-squares fit.
void Lagrangian::weigh(const Outcomes& outcomes, Index best) {
  const std::vector<double>& f = outcomes.values();
  weights_.resize(f.size());
  for (Index row = 0; row < outcomes.size(); ++row) {
    double distance = std::abs(f[row] - f[best]) + merits_[row] - merits_[best];
    for (Index k = 0; k < size(); ++k) {
      if (multipliers_[k] == 0) continue;
      distance += std::abs(multipliers_[k] * (g(outcomes.constraints(), k, row) -
                                              g(outcomes.constraints(), k, best)));
    }
    weights_[row] = distance < HUGE_VAL ? distance : HUGE_VAL;
  }
  work_ = weights_;
  const auto middle = work_.begin() + std::ranges::count_if(work_, [](double distance) {
                                        return distance < HUGE_VAL;
                                      }) / 2;
  std::ranges::nth_element(work_, middle);
  if (*middle > 0) typical_ = typical_ > 0 ? std::min(*middle, 4 * typical_) : *middle;
  for (double& weight : weights_) {
    const double ratio = typical_ > 0 || weight == HUGE_VAL ? weight / (4 * typical_) : 0.0;
    // What a tiny weight left of a sample would pass for a tiny slope, and get a huge multiplier.
    weight = ratio < 2 ? 1 / (1 + ratio * ratio * ratio * ratio) : 0.0;
  }
}

void Lagrangian::remember(const Outcomes& outcomes) {
  const double total = dot(weights_, weights_);
  const Index heaviest = std::ranges::max_element(weights_) - weights_.begin();
  work_.resize(weights_.size());
  for (Index k = 0; k <= size(); ++k) {
    const auto value = [&](Index row) {
      return k < size() ? g(outcomes.constraints(), k, row) : outcomes.values()[row];
    };
    // Differences, so that a column of equal values comes out as exactly 0.
    const double origin = value(heaviest);
    for (Index row = 0; row < outcomes.size(); ++row)
      work_[row] = weights_[row] > 0 ? weights_[row] * (value(row) - origin) : 0.0;
    const double offset = dot(work_, weights_) / total;
    if (k < size()) terms_[k].mean = origin + offset;
    const std::span<double> ring = column(k);
    for (Index row = 0, at = seen_ % rows_; row < outcomes.size(); ++row) {
      ring[at] = work_[row] - weights_[row] * offset;
      if (++at == rows_) at = 0;
    }
  }
  seen_ += outcomes.size();
}

/// Minimises Var(f + sum(lambda g)) / 2 - pull sum(lambda mean(g)), one multiplier at a time. That
/// is the dual of a linearised step of a few standard deviations, so a constraint out of reach gets
/// no multiplier.
double Lagrangian::fit_multipliers() {
  const auto count = static_cast<double>(std::min(seen_, rows_));
  const std::span<const double> f = column(size());
  work_.assign(f.begin(), f.end());
  double pressure = 0;
  double active = 0;
  for (Index k = 0; k < size(); ++k) {
    const double s = terms_[k].deviation = std::sqrt(dot(column(k), column(k)) / count);
    shifts_[k] = terms_[k].equality || !std::isfinite(s) ? 0.0 : inward_shift * s;
    if (multipliers_[k] == 0) continue;
    add(work_, multipliers_[k], column(k));
    pressure += penalties_[k] * s * s;
    ++active;
  }
  const auto residual = [&] { return std::sqrt(dot(work_, work_) / count); };
  // At a corner the fit leaves nothing, and the penalties give the scale.
  const double pull = std::max(residual(), 0.3 * pressure / std::max(active, 1.0)) / 3;

  for (int sweep = 0; sweep < 30; ++sweep) {
    const double most_fit = residual();
    double largest = 0;
    for (Index k = 0; k < size(); ++k) {
      const Term& term = terms_[k];
      const double s = term.deviation;
      const double level = term.mean + shifts_[k];
      if (!(s > 0 && s < HUGE_VAL)) {
        if (level <= 0 && !term.equality) multipliers_[k] = 0;
        continue;
      }
      // The fit could not make up for this distance, so the multiplier stays 0.
      if (!term.equality && multipliers_[k] == 0 && pull * level / s < -most_fit) continue;
      // From further out no such step is feasible, and the penalty takes over.
      const double z = std::clamp(level / s, term.equality ? -far_out : -HUGE_VAL, far_out);
      const double step = (pull * z - dot(work_, column(k)) / (count * s)) / s;
      if (!std::isfinite(step)) continue;
      const double next =
          std::clamp(multipliers_[k] + step, term.equality ? -most_weight : 0.0, most_weight);
      if (next == multipliers_[k]) continue;
      add(work_, next - multipliers_[k], column(k));
      largest = std::max(largest, std::abs(next - multipliers_[k]) * s);
      multipliers_[k] = next;
    }
    if (largest <= 0.01 * pull) break;
  }
  return residual();
}

void Lagrangian::adapt_penalties(const Outcomes& outcomes, Index best, double residual) {
  // Near an optimum the fit explains ever more of the differences.
  if (residual / typical_ < reference_ / 3) {
    reference_ = residual / typical_;
    stalled_ = 0;
  }
  ++stalled_;
  const double rounding = 1e-13 * std::abs(merits_[best]);
  for (Index k = 0; k < size(); ++k) {
    const double s = terms_[k].deviation;
    const double at_best = g(outcomes.constraints(), k, best);
    const double violation = terms_[k].equality ? std::abs(at_best) : at_best;
    double& rho = penalties_[k];
    if (rho == 0) {
      const double unit = s > 0 ? s : violation;
      if (unit > 0) rho = share_ * (typical_ > 0 ? typical_ : 1.0) / (unit * unit);
    } else if (violation > far_out * s) {
      stalled_ = 0;
      // Once its slope is well above the others, more would only make a narrow valley later.
      if (rho * violation * s <= 3 * std::max(std::abs(multipliers_[k]) * s, residual))
        rho *= std::min(std::sqrt(violation / (far_out * s)), 2.0);
    } else if (stalled_ > patience_ && std::abs(terms_[k].mean + shifts_[k]) < far_out * s) {
      // The search creeps along a boundary that it holds well, so the valley is too narrow.
      if (rho * s * s > 0.01 * share_ * residual) rho *= 0.9;
    } else if (s > 0) {
      // A search shapes itself to any penalty that stays put, so there is a wide band without
      // change.
      const double ratio = rho * s * s / residual;
      const double least = 0.5 * share_;
      if (ratio < least) rho *= std::min(std::pow(least / ratio, 0.3), 1.25);
      if (ratio > 8) rho *= std::max(std::pow(8 / ratio, 0.3), 0.9);
    }
    // A violation that matters must not be lost in the rounding of f.
    if (violation > tolerance(k))
      rho = std::max(rho, rounding / std::pow(std::max(s, violation), 2));
    rho = std::min(rho, most_weight);
  }
}

void Lagrangian::visit(StateVisitor& visitor) {
  visit_fixed(visitor, "multipliers", multipliers_);
  visit_fixed(visitor, "penalties", penalties_);
  visit_fixed(visitor, "shifts", shifts_);
  visitor("typical_distance", typical_);
  visitor("objective_varied", varied_);
  visitor("reference_residual", reference_);
  visitor.counter("residual_stalled", stalled_);
  visitor.counter("constraint_rows_seen", seen_);
  if (!visit_advisory(visitor, "constraint_window", window_)) seen_ = 0;
}

}  // namespace natevo::detail
