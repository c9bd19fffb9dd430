#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "evaluation/budget.hpp"
#include "evaluation/outcomes.hpp"
#include "natevo/evaluations.hpp"
#include "problem/catalog.hpp"

namespace natevo::detail {

/// Every evaluation, for the user. The search never reads it.
class EvaluationLog {
 public:
  /// Refers to both.
  EvaluationLog(const Recipe& recipe, const Budget& budget) : recipe_(recipe), budget_(budget) {}

  /// False also once it is full.
  bool is_on() const { return !full_ && limit() > 0; }
  /// An evaluation that does not say how long it took begins now.
  void start_clock() {
    if (is_on()) clock_started_ = budget_.elapsed();
  }
  /// The budget has been charged for it.
  void add(std::span<const double> x, const Reading& reading, const Quality& quality,
           Index generation, std::uint32_t seed, const Circumstances& circumstances);
  /// Takes the same time however long the log is.
  Evaluations view() const;

  void visit(StateVisitor& visitor);

 private:
  /// Views point into these, so a row is never changed or moved: a table that is out of room is
  /// left to its views, and a copy takes its place.
  struct Table {
    std::vector<double> x, fun, violation, constraints, residuals, start, end;
    std::vector<std::int64_t> number, generation, seed, worker, failure_end;
    std::vector<std::uint8_t> failed, feasible;
    std::vector<char> failure_text;
  };

  /// Calls action(name, column, its entries in a row) for all but the text.
  template <class Action>
  void for_each_column(Table& table, const Action& action) const;
  Index size() const { return std::ssize(table_->fun); }
  Index limit() const;
  Index residual_count() const;
  /// Gives up the residuals if it must. Returns false if even that is not enough.
  bool make_room(std::size_t letters);

  const Recipe& recipe_;
  const Budget& budget_;
  std::shared_ptr<Table> table_ = std::make_shared<Table>();
  bool residuals_dropped_ = false, full_ = false;
  double clock_started_ = std::nan("");
};

inline Index EvaluationLog::limit() const {
  // Beside the other methods' few microseconds, a row would cost too much.
  const bool cheap = std::holds_alternative<ArchiveNES>(recipe_.method.settings);
  return recipe_.problem.options.keep_evaluations.value_or(cheap ? Evaluations::default_bytes : 0);
}

}  // namespace natevo::detail
