#pragma once

#include <cstdint>
#include <vector>

#include "evaluation/outcomes.hpp"

namespace natevo::detail {

/// A point that went out by itself, and in time its outcome.
struct Ticket {
  enum class Kind : std::uint8_t {
    /// A draw from the search distribution.
    sample,
    /// A point that the method chose, such as the minimiser of its model.
    chosen,
    /// A row of the ledger's work.
    work,
    /// It counts only for the answer.
    spare,
  };

  Index id = 0;
  Kind kind = Kind::spare;
  /// The restarts before it, and the generation and row that it was drawn as.
  Index search = 0, generation = 0, row = 0;
  Index seed = 0;
  /// In the user's units.
  std::vector<double> x{};
  /// Unfolded; empty unless the method can learn from any point.
  std::vector<double> position{};

  /// In the user's sign.
  double value = 0;
  std::vector<double> constraints{}, residuals{};

  /// The problem's outputs have admitted it. `declared` has the values of the options' constraints.
  void take_outcome(Problem& problem, const Outcome& outcome, std::span<const double> declared);
  Reading reading() const { return {value, constraints, residuals}; }
};

/// Fails unless every ticket fits the problem, whose search has `coordinates`.
void visit_tickets(StateVisitor& visitor, const char* name, std::vector<Ticket>& tickets,
                   const Problem& problem, Index coordinates);

}  // namespace natevo::detail
