#pragma once

#include <span>
#include <vector>

#include "evaluation/archive.hpp"
#include "evaluation/outcomes.hpp"

namespace natevo::detail {

/// An augmented Lagrangian: the one value by which a search ranks points under constraints.
///
/// At an optimum the multipliers make f + sum(lambda g) flat, so they are fitted as those that make
/// it vary least over the latest samples. Each penalty follows the variation that is left. This
/// needs no evaluations of its own, and does not depend on the scale of f or of any constraint.
class Lagrangian {
 public:
  /// Refers to the problem.
  Lagrangian(const Problem& problem, Index popsize);

  /// Adapts to a complete generation and returns the merit of each row.
  std::span<const double> adapt(const Outcomes& outcomes);
  /// The sum of each row's violations, for a generation in which the objective always failed.
  std::span<const double> violations(const Outcomes& outcomes);
  /// The merit of each row under the present weights; its violations if its objective failed.
  std::span<const double> merits(const Archive& archive);
  /// How much f can gain by breaking every constraint by its tolerance, or 1e-8 if that is less.
  double gain_from_tolerance() const;
  bool has_multipliers() const;
  /// The last generation lay within the tolerance, and its merits differed by far less than f gains
  /// from it. They carry the rounding errors of the constraints, so they would never become equal.
  bool settled() const { return settled_; }
  /// The objective has had different values within a generation.
  bool objective_varied() const { return varied_; }
  /// Keeps the multipliers and penalties for a population of another size.
  void resize(Index popsize);

  void visit(StateVisitor& visitor);

 private:
  /// g = sign (c - bound) <= 0, or = 0.
  struct Term {
    std::size_t column;
    double sign, bound;
    bool equality;
    /// The weighted mean of g in this generation, and its deviation over the window.
    double mean = 0, deviation = 0;
  };

  Index size() const { return std::ssize(terms_); }
  double tolerance(Index k) const { return outputs_->tolerances()[terms_[k].column]; }
  double g(MatrixView constraints, Index k, Index row) const;
  /// The window's values of term k, or of the objective for k = size().
  std::span<double> column(Index k) { return std::span(window_).subspan(k * rows_, rows_); }

  double total_violation(MatrixView constraints, Index row) const;
  void add_terms(MatrixView constraints, std::span<double> merits) const;
  void compute_merits(const Outcomes& outcomes);
  void weigh(const Outcomes& outcomes, Index best);
  void remember(const Outcomes& outcomes);
  /// Returns the deviation of f + sum(lambda g).
  double fit_multipliers();
  void adapt_penalties(const Outcomes& outcomes, Index best, double residual);

  const Outputs* outputs_;
  std::vector<Term> terms_;
  std::vector<double> multipliers_, penalties_;
  /// How far inside its bound each inequality is aimed at.
  std::vector<double> shifts_;
  /// The usual distance of a sample from the best one, in units of f.
  double typical_ = 0;
  /// Each penalty is one part of the merits' variation, among more as the variables grow in number.
  double share_ = 1;
  /// The fit's residual over `typical_` when that last fell threefold, the generations since, and
  /// how many are usual.
  double reference_ = HUGE_VAL;
  Index stalled_ = 0, patience_ = 0;
  bool settled_ = false, varied_ = false;

  /// The latest samples, each weighted and less the mean of its generation: a ring of `rows_` rows,
  /// stored by column, into which `seen_` have been written.
  std::vector<double> window_;
  Index least_rows_ = 0, rows_ = 0, seen_ = 0;

  std::vector<double> merits_, archive_merits_, weights_, work_;
};

}  // namespace natevo::detail
