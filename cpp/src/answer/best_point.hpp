#pragma once

#include <utility>

#include "answer/answer.hpp"

namespace natevo::detail {

/// The answer where values are exact: the best point that was evaluated.
class BestPoint final : public Answer {
 public:
  BestPoint(const Problem& problem, Ledger& ledger) : Answer(problem, ledger) {}

  bool learn_generation() override {
    const std::optional<Index> row = better_row();
    const bool offered = std::exchange(offered_, false);
    if (!row) return offered;
    copy_row(*row, kept_point_);
    kept_residuals_ = residuals();
    kept_ = ledger_.generation().quality(*row);
    return true;
  }

  void offer(std::span<const double> point, const Outcomes& outcome) override {
    if (!outcome.quality(0).beats(kept_)) return;
    keep({point.begin(), point.end()}, outcome);
    offered_ = true;
  }

  Estimate leader() const override {
    const std::optional<Index> row = better_row();
    return {row ? ledger_.generation().quality(*row) : kept_};
  }

  void point(const Search& /*search*/, Buffer out) const override {
    if (const std::optional<Index> row = better_row()) return ledger_.points(*row, 1, out);
    store(kept_point_, out);
  }

  Witness witness() const override {
    const std::optional<Index> row = better_row();
    return row ? row_witness(*row, leader()) : Witness{kept_point_, {kept_}, row_constraints_};
  }

  std::vector<double> residuals() const override {
    const std::optional<Index> row = better_row();
    if (!row) return kept_residuals_;
    const std::span<const double> found = ledger_.generation().residuals()[*row];
    return {found.begin(), found.end()};
  }

  bool reaches(double goal) const override { return leader().surely_reaches(goal); }

  void visit(StateVisitor& visitor) override {
    Answer::visit(visitor);
    visitor("offered", offered_);
  }

 private:
  std::optional<Index> better_row() const {
    const Outcomes& generation = ledger_.generation();
    return generation.recorded() > 0 ? generation.row_beating(kept_) : std::nullopt;
  }

  /// An offer has been kept since the last generation.
  bool offered_ = false;
};

}  // namespace natevo::detail
