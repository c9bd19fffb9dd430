#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "natevo/methods.hpp"
#include "natevo/outcome.hpp"
#include "natevo/result.hpp"

namespace natevo {

/// A closed interval; an infinite end is open.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// One number for all variables, or one for each.
struct PerVariable {
  std::vector<double> values;

  PerVariable() = default;
  PerVariable(double all) : values{all} {}
  PerVariable(std::initializer_list<double> each) : values(each) {}
  PerVariable(std::vector<double> each) : values(std::move(each)) {}
};

/// One term of a linear constraint: `value` times variable number `variable`.
struct Coefficient {
  std::size_t variable;
  double value;
};

/// Asks that low <= function(x) <= high; equal ends make an equality. With ask and tell the
/// function may be left empty, and its values passed to tell.
struct Constraint {
  std::function<double(std::span<const double>)> function{};
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  /// In place of a function: the sum of these terms. The search then knows the constraint exactly,
  /// and computes its value itself.
  std::vector<Coefficient> coefficients{};
};

/// Evaluations from elsewhere. Those outside the bounds and those that failed are left out.
struct Known {
  /// One row for each outcome.
  Matrix points{};
  std::vector<Outcome> outcomes{};
  /// A column for each of Options::constraints; left out, their functions are called.
  Matrix constraints{};

  /// The log of an earlier run. The functions of Options::constraints are called anew.
  static Known from(const Evaluations& evaluations);
};

enum class Dtype : std::uint8_t { float64, float32 };

struct Options {
  /// For `objectives`: as many as the first outcome has.
  static constexpr int several = 0;

  Method method{};
  /// The first standard deviation. Left out, it is a quarter of the range of a bounded variable,
  /// else half the size of its start, else 1.
  PerVariable sigma0{};
  /// None, one for all variables, or one for each. Equal ends pin a variable.
  std::vector<Range> bounds{};
  std::vector<Constraint> constraints{};
  /// How far a point may break a constraint and still count as feasible. Left out, it is 1e-8, or a
  /// millionth of the constraint's size if that is less.
  std::optional<double> constraint_tolerance{};
  bool maximize = false;
  /// With 2 to 4, or `several`, outcomes have `values` and the answer is a Front. pareto sets it.
  int objectives = 1;
  /// In place of `maximize`, a flag for each of several objectives.
  std::vector<bool> maximize_each{};
  /// The objective gives different values for the same point.
  bool noisy = false;
  /// The objective draws its random numbers from a seed that it is given, and that a generation
  /// shares. This implies `noisy`.
  bool pass_seed = false;

  /// The search starts from these. They do not count as evaluations, and a resumed run ignores
  /// them.
  Known known{};

  std::optional<std::int64_t> max_evals{};
  /// In seconds, summed over the parts of a resumed run.
  std::optional<double> max_time{};
  std::optional<double> target{};
  /// The most restarts. Left out, they go on while max_evals or max_time lasts, and a run with
  /// neither makes none.
  std::optional<std::int64_t> restarts{};
  /// The accuracy that is enough, as a share of each variable's scale. Left out, the search goes on
  /// to the limit of its precision.
  std::optional<double> tol{};

  std::optional<std::int64_t> popsize{};
  std::optional<std::uint64_t> seed{};
  Dtype dtype = Dtype::float64;
  /// Threads for the library's own arithmetic (-1: all cores). The result does not depend on it.
  int threads = 1;
  /// The most bytes for Result::evaluations. Left out, it is Evaluations::default_bytes with
  /// archive-nes, and 0 with the other methods. A full log drops its residuals, and then stops.
  std::optional<std::int64_t> keep_evaluations{};

  // The rest is for minimize and maximize only.

  /// Threads that call a one-point objective at once (-1: all cores).
  int workers = 1;
  /// A free worker gets a new point at once. The result then depends on the order of the outcomes.
  bool asynchronous = false;
  /// Runs after each generation; returning true ends the run.
  std::function<bool(const Result&)> callback{};
  /// A file that the run is saved to, and resumed from if it exists.
  std::filesystem::path checkpoint{};
  /// Seconds between saves. Left out: 1, or 50 times as long as a save takes if that is more.
  std::optional<double> checkpoint_interval{};
  /// Resuming evaluates the saved best point again, and refuses the file if the outcome differs.
  bool verify = true;
};

}  // namespace natevo
