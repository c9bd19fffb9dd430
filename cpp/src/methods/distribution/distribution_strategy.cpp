#include "methods/distribution/distribution_strategy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "natevo/kernels.hpp"
#include "shared/backend.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {
namespace {

enum Purpose : std::uint8_t { for_evaluation, for_free };

constexpr Index moment_samples = 256;

bool all_finite(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

std::vector<double> column_means(const Matrix& matrix) {
  std::vector<double> means(matrix.columns);
  const std::vector<double> ones(matrix.rows, 1.0);
  backend().search_gradient(matrix.data.data(), std::ssize(ones), std::ssize(means), ones.data(),
                            means.data());
  return means;
}

void centre(Matrix& matrix, const std::vector<double>& means) {
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    std::ranges::transform(matrix[i], means, matrix[i].begin(), std::minus());
  }
}

/// sqrt(v' F v).
double length_in(const Matrix& F, const std::vector<double>& v) {
  double sum = 0;
  for (std::size_t i = 0; i < v.size(); ++i)
    sum += v[i] * std::inner_product(v.begin(), v.end(), F[i].begin(), 0.0);
  return std::sqrt(std::max(sum, 0.0));
}

void scale(std::vector<double>& v, double factor) {
  for (double& entry : v) entry *= factor;
}

}  // namespace

Plan distribution_plan(const Method& method, const Distribution& distribution) {
  const auto* nes = std::get_if<NES>(&method.settings);
  const auto* plain = std::get_if<SearchGradient>(&method.settings);
  if (nes == nullptr && plain == nullptr) {
    reject("method is \"", method.name(),
           "\", but it must be \"nes\" or \"search-gradient\" when x0 is a distribution");
  }
  if (nes != nullptr ? nes->mirrored : plain->mirrored)
    reject("mirrored must be false when x0 is a distribution");
  const std::vector<double> parameters = distribution.parameters();
  if (parameters.empty() || !all_finite(parameters)) {
    reject("the distribution must have at least one parameter, and all must be finite");
  }
  const Index P = std::ssize(parameters);
  const bool undamped = nes != nullptr && nes->damping == 0.0;
  return {.create = [](const Settings& settings, const Setup& setup) -> Strategy* {
            return new DistributionStrategy(settings, setup);
          },
          .footprint = [](double p, double lambda) { return 11 * p * p + 2 * lambda * p; },
          .popsize = undamped ? std::max<Index>(100, 3 * P) : 2 * sampled_popsize(P),
          .least_popsize = undamped ? P + 1 : 2};
}

DistributionStrategy::DistributionStrategy(const Settings& settings, const Setup& setup)
    : settings_(settings),
      distribution_(setup.distribution->clone()),
      d_(setup.dimension),
      lambda_(setup.popsize),
      P_(std::ssize(setup.distribution->parameters())),
      seed_(setup.seed),
      generation_(setup.generation),
      by_rank_(lambda_),
      a_(lambda_),
      fisher_memory_(P_) {
  log_rank_weights(lambda_, by_rank_.data());
  // A mistake in the user's class should show now, not after a generation of evaluations.
  const Matrix points = draw(2, generation_, for_free);
  if (!all_finite(points.data) || !all_finite(scores(points).data)) {
    reject("the distribution gave samples or scores that are not finite");
  }
}

Matrix DistributionStrategy::draw(Index count, std::uint64_t generation,
                                  std::uint64_t purpose) const {
  // 32 bits suit every generator that a user may seed with it.
  const std::uint64_t seed =
      random_words({seed_, generation, distribution_channel}, purpose).a >> 32U;
  Matrix points = distribution_->sample(count, seed);
  if (std::cmp_not_equal(points.rows, count) || std::cmp_not_equal(points.columns, d_) ||
      std::ssize(points.data) != count * d_) {
    reject("the distribution's sample(", count, ", seed) has shape (", points.rows, ", ",
           points.columns, "), but it must have shape (", count, ", ", d_, ")");
  }
  return points;
}

MatrixView DistributionStrategy::free_points(Index count) {
  if (free_points_.rows == 0)
    free_points_ = draw(std::max(moment_samples, metric_samples()), surveyed_, for_free);
  return {free_points_.data.data(), static_cast<std::size_t>(count), free_points_.columns};
}

Matrix DistributionStrategy::scores(MatrixView points) const {
  Matrix S = distribution_->score(points);
  if (S.rows != points.rows || std::cmp_not_equal(S.columns, P_) ||
      S.data.size() != S.rows * S.columns) {
    reject("the distribution's score has shape (", S.rows, ", ", S.columns,
           "), but it must have a row for each point and a column for each parameter: (",
           points.rows, ", ", P_, ")");
  }
  return S;
}

void DistributionStrategy::prepare(std::uint64_t generation) {
  generation_ = generation;
  points_ = draw(lambda_, generation, for_evaluation);
  if (!all_finite(points_.data)) reject("the distribution gave samples that are not finite");
}

void DistributionStrategy::sample(Index first, Index count, void* out) {
  std::copy_n(points_.data.begin() + first * d_, count * d_, static_cast<double*>(out));
}

Matrix DistributionStrategy::metric() {
  const Matrix& S = free_scores_ = scores(free_points(metric_samples()));
  Matrix F(P_, P_);
  backend().fisher_matrix(S.data.data(), static_cast<Index>(S.rows), P_, F.data.data());
  fisher_memory_.steady(F, S);
  return F;
}

bool DistributionStrategy::natural_step(const NES& settings, const Ranking& ranking, Matrix& S,
                                        std::vector<double>& step) {
  const SampledStep rule = sampled_step(settings, P_, lambda_);
  sampled_utilities(ranking, settings.shaping, settings.baseline, by_rank_.data(), a_.data());
  if (settings.baseline) centre(S, column_means(S));
  backend().search_gradient(S.data.data(), lambda_, P_, a_.data(), step.data());
  Matrix F(P_, P_);
  backend().fisher_matrix(S.data.data(), lambda_, P_, F.data.data());
  if (rule.damping == 0 && rule.max_step == HUGE_VAL) {
    const bool regular = backend().solve(F.data.data(), P_, step.data());
    scale(step, rule.learning_rate);
    return regular;
  }
  const Matrix true_F = metric();
  std::ranges::transform(F.data, true_F.data, F.data.begin(),
                         [&](double f, double t) { return f + rule.damping * t; });
  if (!backend().solve(F.data.data(), P_, step.data())) return false;
  scale(step, std::min(rule.learning_rate, rule.max_step / length_in(true_F, step)));
  return true;
}

void DistributionStrategy::plain_step(const SearchGradient& settings, const Ranking& ranking,
                                      const Matrix& S, std::vector<double>& step) {
  sampled_utilities(ranking, settings.shaping, settings.baseline, by_rank_.data(), a_.data());
  backend().search_gradient(S.data.data(), lambda_, P_, a_.data(), step.data());
  if (settings.learning_rate) return scale(step, *settings.learning_rate);
  const Matrix F = metric();
  for (Index i = 0; i < P_; ++i) step[i] /= F[i][i];
  scale(step, std::min(plain_rate(P_, lambda_), 1 / length_in(F, step)));
}

bool DistributionStrategy::update(const Ranking& ranking) {
  Matrix& S = scores_ = scores(points_);
  std::vector<double> step(P_);
  if (const auto* nes = std::get_if<NES>(&settings_)) {
    if (!natural_step(*nes, ranking, S, step)) return false;
  } else {
    plain_step(std::get<SearchGradient>(settings_), ranking, S, step);
  }
  std::ranges::transform(step, distribution_->parameters(), step.begin(), std::plus());
  if (!all_finite(step)) return false;
  distribution_->set_parameters(step);
  return true;
}

Spread DistributionStrategy::survey() {
  surveyed_ = static_cast<Index>(generation_);
  free_points_ = {};
  Matrix points(moment_samples, d_);
  std::copy_n(free_points(moment_samples).data, points.data.size(), points.data.begin());
  Index repeats = 0;
  for (std::size_t k = 1; k < points.rows; ++k)
    repeats += std::ranges::equal(points[k], points[k - 1]) ? 1 : 0;
  mean_ = column_means(points);
  centre(points, mean_);
  for (double& entry : points.data) entry *= entry;
  deviations_ = column_means(points);
  Spread spread{};
  spread.one_point = 2 * repeats > moment_samples;
  for (Index j = 0; j < d_; ++j) {
    const double sd = deviations_[j] = std::sqrt(deviations_[j]);
    if (std::ssize(resolution_) == j)
      resolution_.push_back(std::max(1e-13 * sd, Limits<double>::narrowest));
    spread.average += sd / static_cast<double>(d_);
    spread.width_in_resolutions =
        std::max(spread.width_in_resolutions,
                 sd / std::max(Limits<double>::rounding * std::abs(mean_[j]), resolution_[j]));
    spread.extent += std::abs(mean_[j]) + sd;
  }
  return spread;
}

void DistributionStrategy::mean(Index first, Index count, double* out) const {
  std::copy_n(mean_.begin() + first, count, out);
}

void DistributionStrategy::deviations(Index first, Index count, double* out) const {
  std::copy_n(deviations_.begin() + first, count, out);
}

void DistributionStrategy::visit(StateVisitor& visitor) {
  std::vector<double> parameters = distribution_->parameters();
  visit_fixed(visitor, "parameters", parameters);
  visitor.counter("surveyed", surveyed_);
  if (visitor.loading()) {
    // The user's code may be why a step is being taken back, so it is spared where it can be.
    if (parameters != distribution_->parameters()) distribution_->set_parameters(parameters);
    free_points_ = {};
  }
  visit_fixed(visitor, "mean", mean_);
  visit_fixed(visitor, "deviations", deviations_);
  visit_fixed(visitor, "resolution", resolution_);
  fisher_memory_.visit(visitor);
}

}  // namespace natevo::detail
