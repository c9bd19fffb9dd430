#include "run/categorical.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "run/records.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {

Categorical::Categorical(const std::vector<Index>& counts, Index popsize, std::uint64_t seed)
    : starts_{0}, popsize_(popsize), seed_(seed) {
  if (counts.empty()) return;
  for (const Index count : counts) {
    starts_.push_back(starts_.back() + count);
    p_.insert(p_.end(), count, 1 / static_cast<double>(count));
  }
  path_.resize(p_.size());
  picks_.resize(counts.size() * popsize);
  w_.resize(popsize);
  by_rank_.resize(popsize);
  log_rank_weights(popsize, by_rank_.data());
}

void Categorical::prepare(std::uint64_t generation) {
  for (Index at = 0; at < std::ssize(picks_); ++at) {
    const Index c = at % size();
    double u = random_uniform({seed_, generation, choices_channel}, at);
    Index k = starts_[c];
    for (; k + 1 < starts_[c + 1] && u >= p_[k]; ++k) u -= p_[k];
    picks_[at] = k - starts_[c];
  }
}

void Categorical::update(const Ranking& ranking) {
  if (size() == 0) return;
  ranking.assign(by_rank_.data(), w_.data());
  // g = sum w (x - p) for one-hot x. Its image y = g / sqrt(p) has the length of the Fisher metric.
  std::vector<double> g(p_.size());
  std::ranges::transform(p_, g.begin(), std::negate());
  for (Index row = 0; row < popsize_; ++row) {
    for (Index c = 0; c < size(); ++c) g[starts_[c] + pick(row, c)] += w_[row];
  }
  double length = 0;
  for (std::size_t k = 0; k < g.size(); ++k) length += g[k] * g[k] / p_[k];
  length = std::sqrt(length);
  if (!(length > 0)) return;

  const double root_N = std::sqrt(static_cast<double>(std::ssize(p_) - size()));
  const double beta = delta_ / root_N;
  // A rate of 1 already lands on the weighted picks themselves.
  const double eta = std::min(delta_ / length, 0.5);
  double path_length2 = 0;
  for (std::size_t k = 0; k < g.size(); ++k) {
    path_[k] = (1 - beta) * path_[k] + std::sqrt(beta * (2 - beta) / p_[k]) * g[k] / length;
    path_length2 += path_[k] * path_[k];
    p_[k] += eta * g[k];
  }
  path_weight_ = (1 - beta) * (1 - beta) * path_weight_ + beta * (2 - beta);
  delta_ = std::min(delta_ * std::exp(beta * (path_length2 / 1.5 - path_weight_)), root_N);
  for (Index c = 0; c < size(); ++c) keep_margin(c);
}

/// Without a least probability, an alternative that was lost could never return.
void Categorical::keep_margin(Index c) {
  const auto p = std::span(p_).subspan(starts_[c], starts_[c + 1] - starts_[c]);
  const auto count = static_cast<double>(p.size());
  const double least = (1 - std::pow(0.73, 1 / static_cast<double>(size()))) / (count - 1);
  for (double& entry : p) entry = std::max(entry - least, 0.0);
  const double share = (1 - count * least) / std::accumulate(p.begin(), p.end(), 0.0);
  for (double& entry : p) entry = least + share * entry;
}

Index Categorical::likeliest(Index c) const {
  const auto first = p_.begin() + starts_[c];
  return std::max_element(first, p_.begin() + starts_[c + 1]) - first;
}

double Categorical::doubt(Index c) const { return 1 - p_[starts_[c] + likeliest(c)]; }

void Categorical::visit(StateVisitor& visitor) {
  visit_fixed(visitor, "probabilities", p_);
  visit_fixed(visitor, "choice_path", path_);
  visitor("choice_path_weight", path_weight_);
  visitor("choice_step", delta_);
}

}  // namespace natevo::detail
