#pragma once

#include <span>
#include <vector>

#include "evaluation/budget.hpp"
#include "evaluation/buffer.hpp"
#include "evaluation/outcomes.hpp"
#include "evaluation/seeds.hpp"
#include "evaluation/tickets.hpp"

namespace natevo::detail {

/// Draws the rows of a generation, in the user's units, as often as it is asked.
class PointSource {
 public:
  virtual ~PointSource() = default;
  virtual void points(Index generation, Index first, Index count, Buffer out) = 0;
};

/// The points that are out, and what has come back for them. They are one generation, whose rows
/// are redrawn and not stored, and at times some extra points, which go first.
class Ledger {
 public:
  /// Refers to both.
  Ledger(const Problem& problem, Budget& budget);

  /// Puts a generation of this source in place of the present one, whose outcomes are forgotten.
  void open_generation(PointSource& source, Index size);
  /// The same, and it counts the present one as done.
  void next_generation(Index size);
  /// Takes back what has been handed out or recorded of it.
  void reopen() { open_generation(*source_, generation_.size()); }
  /// Makes these the generation. They have been charged to the budget.
  void fill(std::span<const Ticket* const> rows);
  Index generation_number() const { return number_; }
  const Outcomes& generation() const { return generation_; }
  void points(Index first, Index count, Buffer out) const;
  /// points(), for someone who will bring their outcomes.
  void hand_out(Index first, Index count, Buffer out);
  /// Some row has been handed out or recorded, so the source must go on drawing the same.
  bool generation_is_out() const { return asked_ || generation_.recorded() > 0; }
  bool asked() const { return asked_; }
  /// The generation comes from a checkpoint, and the source would now draw other points. Its
  /// outcomes are good, but say nothing about the source's draws.
  bool foreign() const { return foreign_; }

  /// Puts extra points in place of any that are out. Whoever opens them knows where they lie.
  void open_extra(Index size) { extra_.reset(size); }
  void extend_extra(Index size) { extra_.extend(size); }
  void close_extra() { extra_.reset(0); }
  const Outcomes& extra() const { return extra_; }
  bool has_extra() const { return extra_.size() > 0; }

  /// The points that are being evaluated.
  const Outcomes& work() const { return has_extra() ? extra_ : generation_; }
  /// For the objective at a row of work(). Each extra point has a seed of its own.
  std::uint32_t seed(Index row) const {
    return objective_seed(problem_, number_, has_extra() ? 1 + row : 0);
  }
  /// Takes the outcome of a row of work(), and charges it to the budget.
  void record(Index row, const Reading& reading);
  /// A row of work() counts as failed, although it was not evaluated.
  void give_up(Index row) { (has_extra() ? extra_ : generation_).record(row, {std::nan("")}); }
  /// For a problem with no outputs but the value.
  void record_generation(std::span<const double> values);
  /// Outcomes::widen.
  void widen();

  /// The source must have been loaded before.
  void visit(StateVisitor& visitor);

 private:
  /// The whole generation if it is small, else the start of its first row.
  std::vector<double> pending_points() const;
  void compare_with_source(std::vector<double> saved);

  const Problem& problem_;
  Budget& budget_;
  PointSource* source_ = nullptr;
  Index number_ = 0;
  Outcomes generation_, extra_;
  bool asked_ = false;
  /// The generation as a checkpoint or tickets had it, where the source may not draw the same bits.
  std::vector<double> saved_points_;
  bool foreign_ = false;
};

}  // namespace natevo::detail
