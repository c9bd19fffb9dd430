#pragma once

#include <cstdint>
#include <vector>

#include "shared/ranking.hpp"
#include "shared/state.hpp"

namespace natevo::detail {

/// Independent choices, moved along their natural gradient with an adaptive step length (ASNG:
/// Akimoto et al., 2019).
class Categorical {
 public:
  /// One count of alternatives, at least 2, for each choice.
  Categorical(const std::vector<Index>& counts, Index popsize, std::uint64_t seed);

  /// Moves a share of all the probability to one alternative.
  void favour(Index c, Index alternative, double share);

  /// Keeps what it has learnt.
  void resize(Index popsize);

  void prepare(std::uint64_t generation);
  /// What row `row` of the prepared generation picks for choice `c`.
  Index pick(Index row, Index c) const { return picks_[row * size() + c]; }
  /// That row was evaluated with another alternative.
  void replace(Index row, Index c, double alternative);
  void update(const Ranking& ranking);

  Index size() const { return std::ssize(starts_) - 1; }
  Index likeliest(Index c) const;
  /// The chance that a sample picks something else.
  double doubt(Index c) const;
  Index generations_per_try() const;

  void visit(StateVisitor& visitor);

 private:
  double least_probability(Index c) const;
  void keep_margin(Index c);

  /// Where each choice's alternatives start in `p_`, and the end.
  std::vector<Index> starts_;
  Index popsize_;
  std::uint64_t seed_;
  std::vector<double> p_, path_;
  double path_weight_ = 0;
  double delta_ = 1;
  /// The chance that a choice which has settled still picks something else.
  double margin_ = 0;
  std::vector<Index> picks_;
  std::vector<double> by_rank_, w_, g_;
};

}  // namespace natevo::detail
