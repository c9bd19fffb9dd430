#include "methods/base/distance_weights.hpp"

#include <algorithm>
#include <cmath>

#include "methods/base/gaussian_strategy.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// Solves (1 + H^2) exp(H^2 / 2) = 0.24 (10 + d) for t = H^2. In logarithms it is concave, so
/// Newton's method climbs to the root from 0 and cannot overflow.
double distance_exponent(double d) {
  const double goal = std::log(0.24 * (10 + d));
  double t = 0;
  for (int i = 0; i < 8; ++i) t += (goal - std::log1p(t) - t / 2) / (1 / (1 + t) + 0.5);
  return std::sqrt(t);
}

}  // namespace

DistanceWeights::DistanceWeights(Index d, Index lambda)
    : u(lambda),
      d_(real(d)),
      lambda_(real(lambda)),
      chi_(expected_length(d)),
      H_(distance_exponent(d_)),
      by_rank_(rank_weights(lambda)),
      w_(lambda),
      norms_(lambda) {
  const double mu = 1 / by_rank_.squaredNorm();
  const double c_s = (mu + 2) / (d_ + mu + 5);
  const double c_c = (4 + mu / d_) / (d_ + 4 + 2 * mu / d_);
  path_decay = 1 - c_s;
  path_gain = std::sqrt(c_s * (2 - c_s) * mu);
  shape_decay = 1 - c_c;
  shape_gain = std::sqrt(c_c * (2 - c_c) * mu);
  c_1 = 2 / (square(d_ + 1.3) + mu);
}

void DistanceWeights::rank(const Ranking& ranking, const Vector& squared_norms) {
  for (Index k = 0; k < squared_norms.size(); ++k) {
    norms_[2 * k] = norms_[2 * k + 1] = std::sqrt(squared_norms[k]);
  }
  ranking.assign(by_rank_.data(), w_.data(), norms_.data());
  u = w_.array() - 1 / lambda_;
  lambda_F = real(ranking.finite);
}

DistanceWeights::Phase DistanceWeights::phase(double path_length) const {
  if (path_length >= chi_) return Phase::moving;
  return path_length >= 0.1 * chi_ ? Phase::stagnating : Phase::converging;
}

const Vector& DistanceWeights::weights(Phase phase) {
  if (phase != Phase::moving) return u;
  const double alpha = H_ * std::min(1.0, std::sqrt(lambda_ / d_)) * std::sqrt(lambda_F / lambda_);
  distance_ = w_.array() * (alpha * (norms_.array() - norms_.maxCoeff())).exp();
  distance_ = distance_.array() / distance_.sum() - 1 / lambda_;
  return distance_;
}

double DistanceWeights::step_size_rate(Phase phase) const {
  if (phase == Phase::moving) return 1;
  if (phase == Phase::stagnating) return std::tanh((0.024 * lambda_F + 0.7 * d_ + 20) / (d_ + 12));
  return 2 * std::tanh((0.025 * lambda_F + 0.75 * d_ + 10) / (d_ + 4));
}

}  // namespace natevo::detail::NATEVO_ISA
