#include "methods/archive/rank_step.hpp"

#include <algorithm>
#include <cmath>

#include "methods/base/gaussian_strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

RankStep::RankStep(Index dimension, Index popsize)
    : V(popsize + 1, dimension),
      w(popsize + 1),
      d(dimension),
      lambda(popsize),
      good(lambda),
      bad(lambda),
      u(lambda),
      v(lambda),
      p_s(Vector::Zero(d)),
      p_c(Vector::Zero(d)) {
  for (Index i = 0; i < lambda; ++i) {
    const double raw = std::log(real(lambda + 1) / real(2 * (i + 1)));
    good[i] = std::max(raw, 0.0);
    bad[i] = std::min(raw, 0.0);
  }
  good /= good.sum();
  bad /= -bad.sum();
  const double n = real(d);
  mu = 1 / good.squaredNorm();
  c_1 = 1.5 / (square(n + 1.3) + mu);
  c_mu = std::min(1 - c_1, 2.6 * (mu - 1.75 + 1 / mu) / (square(n + 2) + mu));
  bad *= std::min(1 + c_1 / c_mu, 1 + 2 / bad.squaredNorm() / (mu + 2));
  c_s = (mu + 2) / (n + mu + 3);
  c_c = (4 + mu / n) / (n + 4 + 2 * mu / n);
  d_s = 1.3 * (1 + c_s + 2 * std::max(0.0, std::sqrt((mu - 1) / (n + 1)) - 1));
}

void RankStep::compute(const Matrix& Z, const Ranking& ranking) {
  const double n = real(d);
  ranking.assign(good.data(), u.data());
  ranking.assign(bad.data(), v.data());
  // With few samples, failures reach the better half. They must not draw the mean in among them.
  if (ranking.finite < lambda) {
    for (Index i = ranking.finite; i < lambda; ++i) u[ranking.order[i]] = 0;
    u /= u.sum();
  }
  delta.noalias() = Z.transpose() * u;
  // Ties even out the weights, which shortens delta.
  const double mu_u = 1 / u.squaredNorm();

  p_s = (1 - c_s) * p_s + std::sqrt(c_s * (2 - c_s) * mu_u) * delta;
  p_s_variance = square(1 - c_s) * p_s_variance + c_s * (2 - c_s);
  const double length = p_s.norm() / expected_length(d);
  // While sigma is far too small, the path says nothing about the shape.
  const bool steady = length < (1.4 + 2 / (n + 1)) * std::sqrt(p_s_variance);
  p_c *= 1 - c_c;
  if (steady) p_c += std::sqrt(c_c * (2 - c_c) * mu_u) * delta;

  V.topRows(lambda) = Z;
  V.row(lambda) = p_c;
  double trace = 0;
  for (Index i = 0; i <= lambda; ++i) {
    const double zz = V.row(i).squaredNorm() + 1e-9;
    // The variance along the row changes by about this share. The logarithm keeps a large gain
    // from being blown up by the exponential.
    const double gain = i < lambda ? c_mu * (u[i] * zz + v[i] * n) : c_1 * zz;
    const double exponent = (gain > 0 ? std::log1p(gain) : gain) / 2;
    w[i] = exponent / zz;
    trace += w[i] * V.row(i).squaredNorm();
  }
  shift = -trace / n;
  log_size =
      std::min(1.0, c_s / d_s * (length - 1)) + trace / n - (c_mu * (1 + bad.sum()) + c_1) / 2;
}

void RankStep::visit(StateVisitor& visitor) {
  visitor("size_path", p_s.data(), d);
  visitor("size_path_variance", p_s_variance);
  visitor("shape_path", p_c.data(), d);
}

}  // namespace natevo::detail::NATEVO_ISA
