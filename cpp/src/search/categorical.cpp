#include "search/categorical.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shared/fields.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {

Categorical::Categorical(const std::vector<Index>& counts, Index popsize, std::uint64_t seed)
    : starts_{0}, popsize_(popsize), seed_(seed) {
  if (counts.empty()) return;
  for (const Index count : counts) {
    starts_.push_back(starts_.back() + count);
    p_.insert(p_.end(), count, 1 / static_cast<double>(count));
  }
  // So that about three samples in four have every choice at its likeliest.
  margin_ = 1 - std::pow(0.73, 1 / static_cast<double>(size()));
  path_.resize(p_.size());
  g_.resize(p_.size());
  resize(popsize);
}

void Categorical::resize(Index popsize) {
  popsize_ = popsize;
  if (size() == 0) return;
  picks_.resize(size() * popsize);
  w_.resize(popsize);
  by_rank_.resize(popsize);
  log_rank_weights(popsize, by_rank_.data());
}

void Categorical::favour(Index c, Index alternative, double share) {
  for (Index k = starts_[c]; k < starts_[c + 1]; ++k) p_[k] *= 1 - share;
  p_[starts_[c] + std::clamp<Index>(alternative, 0, starts_[c + 1] - starts_[c] - 1)] += share;
  keep_margin(c);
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

void Categorical::replace(Index row, Index c, double alternative) {
  if (alternative >= 0 && alternative < static_cast<double>(starts_[c + 1] - starts_[c]))
    picks_[row * size() + c] = static_cast<Index>(alternative);
}

void Categorical::update(const Ranking& ranking) {
  if (size() == 0) return;
  ranking.assign(by_rank_.data(), w_.data());
  // The natural gradient is g = sum u x for one-hot x, and g / sqrt(p) has its Fisher length.
  std::ranges::fill(g_, 0.0);
  const double baseline = 1 / static_cast<double>(popsize_);
  for (Index row = 0; row < popsize_; ++row) {
    for (Index c = 0; c < size(); ++c) g_[starts_[c] + pick(row, c)] += w_[row] - baseline;
  }
  double length = 0;
  for (std::size_t k = 0; k < g_.size(); ++k) length += g_[k] * g_[k] / p_[k];
  length = std::sqrt(length);
  // Where all rows pick alike, the utilities cancel but for rounding.
  if (length < 1e-9) return;

  const double root_N = std::sqrt(static_cast<double>(std::ssize(p_) - size()));
  const double beta = delta_ / root_N;
  // Faster, the choices would settle on the luck of a few generations.
  const double eta = std::min(delta_ / length, 0.25);
  double path_length2 = 0;
  for (std::size_t k = 0; k < g_.size(); ++k) {
    path_[k] = (1 - beta) * path_[k] + std::sqrt(beta * (2 - beta) / p_[k]) * g_[k] / length;
    path_length2 += path_[k] * path_[k];
    p_[k] += eta * g_[k];
  }
  path_weight_ = (1 - beta) * (1 - beta) * path_weight_ + beta * (2 - beta);
  delta_ = std::min(delta_ * std::exp(beta * (path_length2 / 1.5 - path_weight_)), root_N);
  for (Index c = 0; c < size(); ++c) keep_margin(c);
}

double Categorical::least_probability(Index c) const {
  return margin_ / static_cast<double>(starts_[c + 1] - starts_[c] - 1);
}

Index Categorical::generations_per_try() const {
  double least = 1;
  for (Index c = 0; c < size(); ++c) least = std::min(least, least_probability(c));
  return std::llround(1 / (least * static_cast<double>(popsize_)));
}

/// Without a least probability, an alternative that was lost could never return.
void Categorical::keep_margin(Index c) {
  const auto p = std::span(p_).subspan(starts_[c], starts_[c + 1] - starts_[c]);
  const auto count = static_cast<double>(p.size());
  const double least = least_probability(c);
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
