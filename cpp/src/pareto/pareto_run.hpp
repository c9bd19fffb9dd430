#pragma once

#include "pareto/explorer.hpp"
#include "run/run.hpp"

namespace natevo::detail {

/// A Run, or for several objectives a ParetoRun.
std::unique_ptr<Run> make_run(Problem problem, const Method& chosen = {}, Index popsize = 0);

/// A run whose points come from an explorer, and not from its planner. The ledger, the log and the
/// answer see the objectives as residuals, with their mean as the value.
class ParetoRun final : public Run, private PointSource {
 public:
  ParetoRun(Problem problem, const Method& chosen, Index popsize);

  /// The points and their values in the user's sign, ordered from the best of the first objective.
  std::pair<Matrix, Matrix> front() const;

  const Outcomes* next_work() override;
  Summary summary() const override;
  void visit(StateVisitor& visitor) override;

 private:
  void points(Index generation, Index first, Index count, Buffer out) override;

  Verdict verdict() const override;
  void widen() override { ledger_.widen(); }
  const Outcomes& offer(const Ticket& ticket) override;
  void step() override;
  void recall_generation() override;
  bool propose(Ticket& ticket) override;
  void redirect(std::span<const double> from, std::span<const double> to) override {
    explorer_.redirect(from, to);
  }

  Index wanted_popsize() const;
  /// A row of the generation that has its outcome.
  Ticket row(Index number) const;

  Explorer explorer_;
  /// The points of the generation, once any has been asked for.
  std::vector<double> rows_;
};

}  // namespace natevo::detail
