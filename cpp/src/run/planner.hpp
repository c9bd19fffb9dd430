#pragma once

#include <memory>

#include "answer/answer.hpp"
#include "run/opening.hpp"
#include "run/recheck.hpp"
#include "run/restart_shares.hpp"
#include "search/search.hpp"

namespace natevo::detail {

/// The only place where a search starts: the first, one that follows the opening, one that checks
/// another, or a restart. It has the last word on how a search ended.
class Planner {
 public:
  /// What it works with, which outlives it.
  struct Parts {
    Recipe& recipe;
    Space& space;
    const Budget& budget;
    Ledger& ledger;
    Archive& archive;
    Answer& answer;
  };

  Planner(const Parts& parts, Index popsize);

  Search& search() { return *search_; }
  const Search& search() const { return *search_; }
  /// Set when the last search has ended.
  Verdict verdict() const { return verdict_; }
  Index restarts() const { return restarts_; }

  /// Takes in the outputs that the first outcome has brought.
  void widen();

  // Single points, which only minimize has a place for.

  void allow_single_points();
  void forbid_single_points();
  /// Lets the search propose a step. Returns whether it has ended instead.
  bool plan_step();
  bool wants_point() const { return opening_.wants_point() || search_->wants_point(); }
  bool is_opening() const { return opening_.wants_point(); }
  /// The point is a step of the search, and counts as a generation of one.
  bool wants_step() const { return !opening_.wants_point() && search_->wants_point(); }
  void point(Buffer out) const;
  /// Acts on the outcome of that point, which is the ledger's extra one. `evaluated` is where it
  /// was, if other points have come back since.
  void finish_point(std::span<const double> evaluated);

  /// Acts on the ledger's complete generation, and returns the median of its finite values.
  double finish_generation();
  void restart_if_allowed();
  /// Whatever made every evaluation fail may have been mended since the run ended.
  void retry_if_all_failed();
  void start_at(const Origin& origin) { start_search(popsize(), origin); }
  /// Sets Recipe::crowd, and resizes the population to suit. None of it may be out.
  void fit_population(Index crowd);
  void start_afresh(Index popsize) { start_search(popsize, {problem_.x0}); }

  void visit(StateVisitor& visitor);

 private:
  void start_search(Index popsize, const Origin& origin);
  Index popsize() const { return search_->sampler().popsize(); }
  bool may_restart() const;
  Outlook outlook() const;
  void finish_step();
  void finish_opening_point(std::span<const double> evaluated);
  /// What the end of a search means. Verdict::none if it has started a search to check that one.
  Verdict recheck(Verdict verdict);
  void end_search(Verdict verdict);
  void keep_usable();

  Recipe& recipe_;
  const Problem& problem_;
  const Budget& budget_;
  Ledger& ledger_;
  Archive& archive_;
  Answer& answer_;

  std::unique_ptr<Search> search_;
  Opening opening_;
  Recheck recheck_;
  RestartShares shares_;
  Verdict verdict_ = Verdict::none;
  Index restarts_ = 0;
  /// The best value before this search.
  double incumbent_ = HUGE_VAL;
  /// The extent of the first spread, and the one that counts as divergence.
  double first_extent_ = 0, farthest_ = 0;
};

}  // namespace natevo::detail
