#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "problem/problem.hpp"

namespace natevo::detail {

/// How good a point is. Feasible points beat the others, which compare by their violation.
struct Quality {
  /// To be minimised; +inf for a failed evaluation.
  double value = HUGE_VAL;
  double violation = 0;
  bool feasible = false;

  bool exists() const { return value < HUGE_VAL; }
  bool beats(const Quality& other) const;
  void visit(StateVisitor& visitor);
};

/// A Quality whose value is an average of noisy ones.
struct Estimate {
  Quality quality;
  /// The standard error of the value.
  double error = 0;

  /// Compares cautious values: an outlier raises the error as much as it lowers the average.
  bool beats(const Estimate& other) const;
  /// By three standard errors, since luck must not pass for success.
  bool surely_reaches(double goal) const {
    return quality.exists() && quality.feasible && quality.value + 3 * error <= goal;
  }
};

/// What one evaluation gave, with the value in the user's sign.
struct Reading {
  double value;
  /// One for each of Outputs' constraints.
  std::span<const double> constraints{};
  /// As many as Outputs has, unless the evaluation failed.
  std::span<const double> residuals{};
};

/// The outcomes of a set of points, as they come in.
class Outcomes {
 public:
  explicit Outcomes(const Problem& problem)
      : options_(problem.options), outputs_(problem.outputs) {}

  /// Forgets all values.
  void reset(Index size);
  /// Adds rows, up to `size`.
  void extend(Index size);
  /// Makes room for outputs that have become known. The rows so far have all failed.
  void widen();
  /// Returns whether the evaluation failed.
  bool record(Index row, const Reading& reading);
  /// The same for all rows, where there are no other outputs. Returns the number of failures.
  Index record_all(std::span<const double> values);

  Index size() const { return std::ssize(values_); }
  Index recorded() const { return recorded_; }
  bool complete() const { return recorded_ == size(); }
  bool has(Index row) const { return !std::isnan(values_[row]); }
  /// To be minimised: +inf for a failure, and NaN for a row that is still missing.
  const std::vector<double>& values() const { return values_; }
  MatrixView constraints() const {
    return {constraints_.data(), values_.size(),
            static_cast<std::size_t>(outputs_.constraint_count())};
  }
  /// Only those of a row with a finite value mean anything.
  MatrixView residuals() const {
    return {residuals_.data(), values_.size(), static_cast<std::size_t>(outputs_.residual_count())};
  }

  Quality quality(Index row) const;
  /// The quality of one row, with the average value of all.
  Estimate estimate(Index row) const;
  /// Where all rows are one point: its average value, and the violation of its average constraints.
  Estimate average() const;
  std::vector<double> average_residuals() const { return averages(residuals()); }
  /// The first of the best rows, if it beats `other`.
  std::optional<Index> row_beating(const Quality& other) const;

  void visit(StateVisitor& visitor);

 private:
  /// Of each column, over the rows with a finite value.
  std::vector<double> averages(MatrixView table) const;
  Quality quality(double value, std::span<const double> constraints) const;

  const Options& options_;
  const Outputs& outputs_;
  std::vector<double> values_, constraints_, residuals_;
  Index recorded_ = 0;
};

}  // namespace natevo::detail
