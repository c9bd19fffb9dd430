#pragma once

#include "methods/archive/chart.hpp"
#include "methods/archive/hill_scan.hpp"
#include "methods/archive/stepper.hpp"
#include "methods/base/dense_strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Each generation brings one Newton point, so small generations pay.
Index small_popsize(Index d);

/// A dense method that takes single steps while a model predicts, and generations while it does
/// not. One ellipsoid passes back and forth between the two.
class SteppingStrategy : public DenseStrategy {
 public:
  Proposal propose(double incumbent, double* point) override;
  void observe(bool failed) override;
  void visit(StateVisitor& visitor) override;

 protected:
  explicit SteppingStrategy(const Setup& setup);

  /// Takes how well the model of a generation ranked, and whether its own point was the best.
  void note_fit(double tau, bool won);
  void note_generation() { phase_ = Phase::generations; }
  /// Steps have moved the distribution, which outdates what was planned for a generation. The
  /// archive's last `useful_rows` tell of the function at the distribution's present size.
  virtual void stepped(Index useful_rows) = 0;
  /// Finds the best point by a model of every output, within `reach` typical lengths of a sample.
  /// It is unfolded, and relative to the mean.
  bool step_on_outputs(double reach, Array<double>& step);
  Chart chart_at_mean() const;
  /// The next step has the distribution's ellipsoid, of this many typical lengths.
  void step_from_here(double reach);

  const ArchiveView& archive;
  const double chi;

 private:
  enum class Phase : std::uint8_t { new_search, steps, scan, generations };

  Proposal step(double incumbent, double* point);
  Proposal scan(double* point);
  Array<double> folded_mean() const;
  Array<double> unfolded(Array<double> x) const;
  void give_ellipsoid(const Chart& chart, double reach);
  void take_ellipsoid();

  Stepper stepper_;
  /// The run's first search has yet to look for hills, at the size of its first spread.
  bool owes_scan_;
  Array<double> first_scale_;
  HillScan scan_;
  /// The steps before the scan had converged.
  bool converged_ = false;
  Phase phase_ = Phase::new_search;
  /// The generations whose model has won while it ranked well, and how often steps have stalled.
  Index wins_ = 0, stalls_ = 0;
  /// The points that the steps have had since they last took over.
  Index turn_ = 0;
};

}  // namespace natevo::detail::NATEVO_ISA
