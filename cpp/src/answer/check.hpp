#pragma once

#include <cstdint>
#include <vector>

#include "answer/probes.hpp"

namespace natevo::detail {

/// Decides whether the answer's point is a minimum, whichever way it was found.
///
/// Probes around it settle that at a smooth minimum. If one of them gains, a search goes on from
/// there. At a kink, a wall, a level bottom or a noise floor no few directions can settle it, since
/// a search stalls on a ridge as it does at a minimum. There the point passes if a search that
/// starts beside it comes back to its value, and nothing between the two is better.
class Check {
 public:
  /// What is to happen next.
  enum class Next : std::uint8_t { probes, search, confirmed, unconfirmed, flat };

  /// Refers to all three.
  Check(const Problem& problem, const Space& space, Answer& answer);

  /// Probes cannot see through declared noise, and only a distribution knows its own support.
  static bool suits(const Problem& problem) {
    return !problem.options.noisy && !problem.distribution;
  }

  /// `descent` is how far the values of the last search came down.
  void begin(double descent, Index generation);
  void abandon() { stage_ = Stage::idle; }
  bool probing() const { return stage_ == Stage::around || stage_ == Stage::line; }
  bool searching() const { return stage_ == Stage::search; }

  PointSource& probes() { return probes_; }
  void write_probe(Buffer out) const { probes_.write(0, out); }
  /// Takes the outcomes of the probes or of the search, after the answer has.
  void record(const Outcomes& outcomes);
  /// While probing(). It confirms the answer if that has passed.
  Next advance(Index generation);

  /// After Next::search: where that search starts, and its standard deviations.
  std::vector<double> start(Index generation) const;
  std::vector<double> spreads() const;
  double width() const;
  /// Searches have stopped on a plain slope more than once, so their population is too small.
  bool searches_are_weak() const { return slopes_left_ > 1; }
  /// That search has ended at `mean`, and probes follow.
  void search_ended(std::span<const double> mean);

  /// If the last check has found a valley with no bottom in sight, the variables that run along it.
  const std::vector<std::int64_t>& valley() const { return valley_; }

  void visit(StateVisitor& visitor);

 private:
  enum class Stage : std::uint8_t { idle, around, search, line };

  double slack(const Slopes::Assessment& found) const;
  Next judge_probes();
  Next judge_search(Index generation);
  Next another_search();
  Next conclude(Next finding);
  bool gained() const { return answer_.kept().value < probes_.centre_value() - slack_; }

  const Problem& problem_;
  const Space& space_;
  Answer& answer_;
  Probes probes_;
  Stage stage_ = Stage::idle;
  /// How far the run's values have come down.
  double descent_ = 0;
  /// Values that differ by no more than this count as the same.
  double slack_ = 0;
  /// The values are rounded or noisy.
  bool coarse_ = false;
  /// Slopes::Assessment::stiff: only where a search ends can show a valley.
  bool stiff_ = false;
  std::vector<std::int64_t> valley_;
  /// The search goes on from a probe that gained, so it does not test the point.
  bool goes_on_ = false;
  /// Its spread, as a share of the variables' scales; 0 before the first.
  double width_ = 0;
  /// Its two lowest different values.
  double lowest_ = HUGE_VAL, next_lowest_ = HUGE_VAL;
  /// Searches in all, and those since the last gain that came back or that ended higher.
  Index searches_ = 0, returns_ = 0, misses_ = 0;
  /// How often ever longer steps have gained.
  Index slopes_left_ = 0;
  /// The searches of the whole run that should have come back to a point, and ended elsewhere.
  Index stalls_ = 0;
};

}  // namespace natevo::detail
