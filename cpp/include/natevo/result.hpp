#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "natevo/distribution.hpp"
#include "natevo/evaluations.hpp"

namespace natevo {

/// Why a run ended. The numbers are part of the C interface.
enum class Status : std::uint8_t {
  running = 0,
  target = 1,
  converged = 2,
  max_evals = 3,
  max_time = 4,
  flat = 5,
  stagnated = 6,
  diverged = 7,
  no_finite_value = 8,
  callback = 9,
};

std::string_view to_string(Status status);

/// The course of a run, in the user's units and sign. It holds at most `capacity` generations,
/// evenly spaced, and the latest one.
struct History {
  static constexpr std::size_t capacity = 1024;
  static constexpr std::size_t traced_variables = 16;

  std::vector<std::int64_t> generation;
  std::vector<std::int64_t> evaluations;
  /// The best value so far; NaN while there is none.
  std::vector<double> best;
  /// The median of the generation's finite values.
  std::vector<double> median;
  /// The average standard deviation of the variables.
  std::vector<double> step_size;
  /// The mean of the first `traced_variables` variables, one row per entry.
  Matrix mean;
};

/// The part of a result whose size does not grow with the problem.
struct Summary {
  /// The value at the best point; NaN if no evaluation has given a number.
  double fun = std::numeric_limits<double>::quiet_NaN();
  /// The standard error of `fun` in a noisy run, else 0.
  double fun_error = 0;
  /// The most by which the best point breaks a constraint.
  double violation = 0;
  std::int64_t nfev = 0;
  std::int64_t nit = 0;
  std::int64_t failed_evals = 0;
  std::int64_t restarts = 0;
  /// The target was reached or, without one, the point passed the check; and the point is feasible.
  bool success = false;
  Status status = Status::running;
  std::string message;
  /// Repeats the run, also if no seed was given.
  std::uint64_t seed = 0;
  std::string method;
};

struct Result : Summary {
  /// The best point; empty if no evaluation has given a number.
  std::vector<double> x;
  /// Those of `x`, if the objective gives residuals, and Outcome::residual_shape.
  std::vector<double> residuals;
  std::vector<std::size_t> residual_shape;
  std::vector<double> mean;
  History history;
  /// The final distribution, if the run started from one.
  std::shared_ptr<Distribution> distribution;
  Evaluations evaluations;
  /// Of the variables at a confirmed least-squares fit, else empty. A variable that the residuals
  /// do not determine has +inf; one on a bound, an integer or a choice has NaN, and is held fixed.
  Matrix covariance;

  /// The roots of the covariance's diagonal.
  std::vector<double> standard_errors() const;
};

/// The answer for several objectives: the feasible points that no other evaluation dominates.
struct Front {
  /// A row for each point, from the best of the first objective to its worst.
  Matrix x, fun;
  /// Its `fun` is NaN. `success` says that there is a point, and that the run was not cut short.
  Summary summary;
  Evaluations evaluations;
};

}  // namespace natevo
