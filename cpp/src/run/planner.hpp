#pragma once

#include <memory>

#include "answer/check.hpp"
#include "run/opening.hpp"
#include "run/restarts.hpp"
#include "search/search.hpp"

namespace natevo::detail {

/// The only place where a search starts: the first, one that follows the opening, one that the
/// check asks for, or a restart. It has the last word on how a search ended.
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
  const Check& check() const { return check_; }
  /// Set when the last search has ended.
  Verdict verdict() const { return verdict_; }
  Index restarts() const { return restarts_.count(); }
  /// Tells apart the searches that must not learn from each other's points.
  Index search_number() const { return restarts() + checking_searches_; }
  /// The ledger's points are the check's, and the search waits.
  bool is_probing() const { return check_.probing(); }

  /// Takes in the outputs that the first outcome has brought.
  void widen();

  // Single points, which only minimize has a place for.

  void allow_single_points();
  void forbid_single_points();
  /// Lets the search propose a step. Returns whether it has ended instead.
  bool plan_step();
  bool wants_point() const { return opening_.wants_point() || wants_step(); }
  bool is_opening() const { return opening_.wants_point(); }
  /// The point is a step of the search or a probe of the check, and counts as a generation of one.
  bool wants_step() const {
    return !opening_.wants_point() && (probes_singly_ || search_->wants_point());
  }
  void point(Buffer out) const;
  /// Acts on the outcome of that point, which is the ledger's extra one. `evaluated` is where it
  /// was, if other points have come back since.
  void finish_point(std::span<const double> evaluated);

  /// Acts on the ledger's complete generation, and returns the median of its finite values.
  double finish_generation();
  void restart_if_allowed();
  /// Whatever made every evaluation fail may have been mended since the run ended.
  void retry_if_all_failed();
  /// In place of the present search, and of any check.
  void start_at(const Origin& origin);
  /// A point from outside the search may beat the minimum at which the run has converged.
  void resume_if_beaten();
  /// More digits are wanted than the answer was confirmed to.
  void doubt_answer();
  /// Sets Recipe::crowd, and resizes the population to suit. None of it may be out.
  void fit_population(Index crowd);
  void start_afresh(Index popsize) { start_search(popsize, {problem_.x0}); }

  void visit(StateVisitor& visitor);

 private:
  void start_search(Index popsize, const Origin& origin);
  Index popsize() const { return search_->sampler().popsize(); }
  PointSource& source() { return check_.probing() ? check_.probes() : search_->source(); }
  bool can_check() const { return Check::suits(problem_) && popsize() > 1; }
  bool may_restart() const;
  Outlook outlook() const;
  void finish_step();
  /// Ends a restart that is not worth finishing.
  Verdict unless_futile(Verdict verdict, const Outcomes& outcomes) const;
  void finish_opening_point(std::span<const double> evaluated);
  /// Goes on to the next generation, after a search's or the check's outcomes have been taken in.
  void move_on(Verdict verdict);
  /// Hands a search that has stopped to the check, or else ends it.
  void review(Verdict verdict);
  void follow_check();
  void end_unchecked(Verdict verdict);
  void keep_usable();

  Recipe& recipe_;
  const Problem& problem_;
  const Budget& budget_;
  Ledger& ledger_;
  Archive& archive_;
  Answer& answer_;

  std::unique_ptr<Search> search_;
  Opening opening_;
  Check check_;
  /// The check's next probe goes out alone, and not in a generation.
  bool probes_singly_ = false;
  Ranker ranker_;
  Restarts restarts_;
  Verdict verdict_ = Verdict::none;
  Index checking_searches_ = 0;
  /// The best value before this search.
  double incumbent_ = HUGE_VAL;
  /// The extent of the first spread, and the one that counts as divergence.
  double first_extent_ = 0, farthest_ = 0;
};

}  // namespace natevo::detail
