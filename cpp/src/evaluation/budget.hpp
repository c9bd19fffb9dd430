#pragma once

#include <functional>

#include "natevo/options.hpp"
#include "shared/state.hpp"

namespace natevo::detail {

/// Seconds since any fixed moment.
using Clock = std::function<double()>;
double steady_seconds();

/// What a run has spent, in evaluations and in time, and what it may still spend.
class Budget {
 public:
  /// Refers to the options.
  explicit Budget(const Options& options, Clock clock = steady_seconds);

  /// One evaluation.
  void spend(bool failed) { spend(1, failed ? 1 : 0); }
  void spend(Index evaluations, Index failures) {
    evaluations_ += evaluations;
    failures_ += failures;
  }
  /// Keeps evaluations, and time for them, for the answer to use after the last search.
  void reserve(Index evaluations) { reserve_ = evaluations; }
  /// Looks at the clock.
  void check_time();

  /// In seconds, summed over the parts of a resumed run.
  double elapsed() const { return earlier_seconds_ + (clock_() - started_); }
  Index evaluations() const { return evaluations_; }
  Index failures() const { return failures_; }
  Index reserved() const { return reserve_; }
  /// max_evals or max_time will end the run.
  bool limited() const;
  Index left() const;
  Index left_for_search() const { return left() - reserve_; }
  /// As of the last check_time().
  bool search_time_is_up() const { return search_time_is_up_; }
  bool time_is_up() const { return time_is_up_; }

  void visit(StateVisitor& visitor);

 private:
  const Options& options_;
  Clock clock_;
  double started_, earlier_seconds_ = 0;
  Index evaluations_ = 0, failures_ = 0, reserve_ = 0;
  bool search_time_is_up_ = false, time_is_up_ = false;
};

}  // namespace natevo::detail
