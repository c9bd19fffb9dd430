#pragma once

#include <optional>

#include "search/archive_window.hpp"
#include "search/judge.hpp"
#include "search/lagrangian.hpp"
#include "search/noise.hpp"
#include "search/ranker.hpp"
#include "search/sampler.hpp"
#include "search/spread_scan.hpp"

namespace natevo::detail {

/// What a search has to know of the run around it, to judge a generation.
struct Outlook {
  /// The run's best value, with this generation; +inf if there is none.
  double best_value;
  /// Some evaluation of the run has not failed.
  bool has_answer;
  bool first_search;
  /// Ask and tell are going on after the end.
  bool run_has_ended;
  /// The value to beat, if another search can follow this one; else +inf.
  double incumbent;
  /// The extent of the run's first spread, and the one that counts as divergence.
  double first_extent, farthest;
};

/// What a generation showed.
struct Step {
  Verdict verdict = Verdict::none;
  /// Of the objective's finite values; NaN if there is none.
  double median_value = std::nan("");
};

/// One search from its start to its end. It steps and says how it ended, and never starts another.
class Search {
 public:
  /// Refers to the recipe, the archive and the budget.
  Search(const Recipe& recipe, Archive& archive, const Budget& budget, Index popsize,
         Index generation, const Origin& origin);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Learns from a complete generation. Under noise that may change the size of the population.
  Step step(Index generation, const Outcomes& outcomes, const Outlook& outlook);

  /// Keeps the distribution.
  void resize(Index popsize, Index generation);
  /// Takes in the outputs that the first outcome has brought.
  void widen();
  /// Shows the method a point that it did not ask for, whose outcome is the one row of `outcomes`.
  void adopt(std::span<const double> point, const Outcomes& outcomes);

  // Single steps, for a caller who takes one point at a time.

  bool can_step() const;
  /// Lets the method propose a point, if it is its turn. It may end the search instead.
  /// The population may grow.
  Verdict plan_point(double incumbent, Index generation);
  bool wants_point() const { return !position_.empty(); }
  /// In the user's units.
  std::vector<double> point() const { return recipe_.space.decode(position_); }
  void drop_point() { position_.clear(); }
  /// Learns from that point, whose outcome is the one row of `outcomes`.
  Verdict finish_point(const Outcomes& outcomes, const Outlook& outlook);

  PointSource& source() { return sampler_; }
  Sampler& sampler() { return sampler_; }
  const Sampler& sampler() const { return sampler_; }
  const Judge& judge() const { return judge_; }
  const Lagrangian& merit() const { return merit_; }
  /// Some generation has had values that differed.
  bool informed() const { return scan_.informed(); }
  /// Noise has led it to a population that is large enough for a run without a budget.
  bool noise_is_averaged() const { return noise_ && noise_->averaged(sampler_.popsize()); }

  /// The archive must have been loaded before.
  void visit(StateVisitor& visitor);

 private:
  Conditions conditions() const;
  Verdict verdict_on_extent(const Outlook& outlook) const;
  /// Archives the generation and updates the sampler. Returns false if its matrix is singular.
  bool update(Index generation, const Outcomes& outcomes, const Ranking& ranking);
  /// Where the objective fails, moves towards the feasible region. Returns whether it could.
  bool steer(Index generation, const Outcomes& outcomes);
  Verdict scan(const Ranking& ranking, const Outlook& outlook);
  /// The value that stands for the bulk of a generation.
  double typical(const Ranking& ranking) const;
  Verdict rule(Index generation, const Ranking& ranking, const Outlook& outlook);
  Verdict adapt_to_noise(Index generation, const Ranking& ranking, Verdict verdict);

  const Recipe& recipe_;
  ArchiveWindow window_;
  Sampler sampler_;
  Lagrangian merit_;
  Judge judge_;
  SpreadScan scan_;
  std::optional<NoiseControl> noise_;
  /// Generations that were ranked by their violation alone.
  Index steered_ = 0;
  /// The single point that is out, unfolded.
  std::vector<double> position_;
  /// The method has asked for the present generation.
  bool wants_generation_ = false;

  Ranker ranker_;
  std::vector<Index> rows_;
};

}  // namespace natevo::detail
