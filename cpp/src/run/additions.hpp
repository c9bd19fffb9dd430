#pragma once

#include <vector>

#include "evaluation/tickets.hpp"

namespace natevo::detail {

class Run;

/// Evaluations that the run did not ask for. They count for the answer at once, and reach the
/// search when it has no generation or step out, whose points they could change.
class Additions {
 public:
  /// It is a part of the run.
  explicit Additions(Run& run) : run_(run) {}

  /// Leaves out points that the variables cannot take. Throws std::invalid_argument, with nothing
  /// changed, if the outcomes do not fit.
  void add(MatrixView points, std::span<const Outcome> outcomes, MatrixView constraints);
  void pass_on() {
    if (!waiting_.empty()) teach();
  }

  void visit(StateVisitor& visitor);

 private:
  void teach();
  /// Far outside the search distribution.
  bool is_remote(const Ticket& ticket) const;
  /// For a search that starts at the first of these, the best; empty if they are too few to tell.
  std::vector<double> spread_of(std::span<const Ticket> ranked) const;

  Run& run_;
  std::vector<Ticket> waiting_;
};

}  // namespace natevo::detail
