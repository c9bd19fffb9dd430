#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "natevo/matrix.hpp"
#include "natevo/outcome.hpp"

namespace natevo {

/// What an evaluator knows of an evaluation beside its outcome. It only goes into the log.
struct Circumstances {
  /// How long it took. Left out: since the batch was offered, or since the report before it.
  std::optional<double> seconds{};
  /// The seconds from its end to its report.
  double ended_ago = 0;
  /// Counted from 0.
  std::int64_t worker = 0;
  /// Why it failed, if it did.
  std::string_view failure{};
};

/// The log of a run: a row for each evaluation, in the order in which they came back, in the
/// user's units and sign. It shares its memory with the run and never changes, so a copy is cheap.
struct Evaluations {
  static constexpr std::int64_t default_bytes = std::int64_t{64} << 20U;

  MatrixView x;
  std::span<const double> fun;
  /// With several objectives, a column for each; `fun` is then their mean, as values to minimise.
  MatrixView values;
  /// The most by which a point breaks a constraint.
  std::span<const double> violation;
  /// Those of Options::constraints, then the outcome's inequalities, then its equalities.
  MatrixView constraints;
  std::size_t inequality_count = 0, equality_count = 0;
  /// Without columns if there are none, or if they were dropped. NaN in a failed row.
  MatrixView residuals;
  std::vector<std::size_t> residual_shape;
  /// 0 or 1.
  std::span<const std::uint8_t> failed, feasible;
  /// Counted from 1, as nfev counts.
  std::span<const std::int64_t> number;
  std::span<const std::int64_t> generation;
  /// What the objective was given; 0 without Options::pass_seed.
  std::span<const std::int64_t> seed;
  /// In seconds of the run, as max_time counts them. With ask and tell the start is NaN.
  std::span<const double> start, end;
  std::span<const std::int64_t> worker;

  /// The evaluations that have no row, because the log was off or full.
  std::int64_t missing = 0;
  /// The residuals went first, when the log became full.
  bool residuals_dropped = false;

  std::size_t size() const { return fun.size(); }
  /// Why a row failed; empty if it did not.
  std::string_view failure(std::size_t row) const;
  /// A row as the objective gave it; with its value, if the residuals were dropped.
  Outcome outcome(std::size_t row) const;

  /// The failures, one after another, and where that of each row ends.
  std::string_view failure_text;
  std::span<const std::int64_t> failure_end;
  /// Keeps the memory alive.
  std::shared_ptr<const void> owner;
};

}  // namespace natevo
