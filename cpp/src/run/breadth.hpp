#pragma once

#include <algorithm>
#include <span>

#include "evaluation/tickets.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {

/// How many points a caller of suggest keeps out at once. It never says, so this watches it.
class Breadth {
 public:
  Index value() const { return value_; }
  /// So many later points have gone out that this one may never come back.
  bool is_lost(const Ticket& ticket, Index next_id) const {
    return next_id - ticket.id > patience * value_ + burst_;
  }

  void note_suggestion() { ++burst_; }
  /// The first result after some suggestions ends a turn, at which all workers are busy.
  void note_result(std::span<const Ticket> pending, Index next_id) {
    if (burst_ == 0) return;
    note_load(std::ranges::count_if(
        pending, [&](const Ticket& ticket) { return !is_lost(ticket, next_id); }));
    burst_ = 0;
    if (++turns_ < turns_per_review) return;
    // Each change resizes the population, so it does not follow small ones.
    if (peak_ * 3 <= value_ * 2) value_ = peak_;
    turns_ = 0;
    peak_ = 1;
  }
  void note_load(Index load) {
    peak_ = std::max(peak_, load);
    if (load * 4 > value_ * 5) value_ = load;
  }

  void visit(StateVisitor& visitor) {
    visitor.index("value", value_, most_popsize);
    visitor.index("peak", peak_, most_popsize);
    expect_consistent(value_ > 0 && peak_ > 0, "breadth");
    visitor.index("turns", turns_, turns_per_review);
    visitor.counter("burst", burst_);
  }

 private:
  static constexpr Index patience = 4, turns_per_review = 16;

  Index value_ = 1, peak_ = 1, turns_ = 0;
  /// The suggestions since the last result.
  Index burst_ = 0;
};

}  // namespace natevo::detail
