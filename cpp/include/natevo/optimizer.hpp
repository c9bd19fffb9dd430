#pragma once

#include <concepts>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "natevo/options.hpp"
#include "natevo/outcome.hpp"
#include "natevo/variables.hpp"

namespace natevo {

namespace detail {
class Run;
}

/// A checkpoint that is damaged, too new, or from another problem.
class CheckpointError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Where a search starts: a point, typed variables or a distribution. Like a string_view, it only
/// refers to its argument.
struct Start {
  std::variant<std::span<const double>, std::span<const Variable>, const Distribution*> value;

  template <std::convertible_to<std::span<const double>> Point>
  Start(const Point& point) : value(std::span<const double>(point)) {}
  Start(std::initializer_list<double> point)
      : value(std::span<const double>(point.begin(), point.size())) {}
  Start(const std::vector<Variable>& variables) : value(std::span<const Variable>(variables)) {}
  Start(const Distribution& distribution) : value(&distribution) {}
};

/// A point that waits for its outcome.
struct Trial {
  std::int64_t id = 0;
  std::vector<double> x;
  /// For the objective's own random numbers, from 1 to 2^31 - 1.
  std::uint32_t seed = 0;
};

/// What may come with the outcome of a trial.
struct Details {
  /// Where it was really evaluated, if that was elsewhere.
  std::span<const double> x{};
  /// The values of Options::constraints; left out, their functions are called.
  std::span<const double> constraints{};
};

/// A search driven by its caller:
///
///     natevo::Optimizer optimizer(x0, options);
///     while (!optimizer.stop()) {
///       const natevo::Matrix points = optimizer.ask();
///       std::vector<double> values(points.rows);
///       for (std::size_t i = 0; i < points.rows; ++i) values[i] = f(points[i]);
///       optimizer.tell(values);
///     }
///
/// A bad argument throws std::invalid_argument and a call out of order std::logic_error, both
/// before anything changes. Threads may share the functions for single points, stop, result and
/// save; the rest is for one thread at a time.
class Optimizer {
 public:
  explicit Optimizer(const Start& x0, const Options& options = {});
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  ~Optimizer();

  std::size_t dimension() const;
  /// The rows of the current generation. It grows at a restart and in a noisy run.
  std::size_t popsize() const;
  const std::vector<Constraint>& constraints() const;
  /// The start, also after a load.
  const std::vector<double>& x0() const;
  std::size_t constraint_count() const;
  /// How many of the constraints have equal ends.
  std::size_t equality_count() const;
  Dtype dtype() const;
  std::string_view method() const;
  /// The typed variables, if the search started from some.
  const std::vector<Variable>& variables() const;
  /// The point is finite and within the bounds, and whole where a variable is.
  bool holds(std::span<const double> x) const;

  /// The current generation. Until tell, it stays the same.
  Matrix ask();
  /// Fills `out` with whole rows of the current generation, from row `first`.
  void ask(std::size_t first, std::span<double> out);
  void ask(std::size_t first, std::span<float> out);
  /// Whether any of the current generation has been asked for, so that tell may follow.
  bool asked() const;
  /// Takes the value of each row, and steps. NaN or +inf marks a failed evaluation. `constraints`
  /// has a column for each of Options::constraints; left out, their functions are called.
  void tell(std::span<const double> values, MatrixView constraints = {});
  /// The same with residuals, or with constraints that come out of the same simulation.
  void tell(std::span<const Outcome> outcomes, MatrixView constraints = {});

  /// One more point, however many are out.
  Trial suggest();
  /// Takes a trial's outcome, once and at any time. NaN or +inf marks a failed evaluation.
  void observe(std::int64_t id, double value, const Details& rest = {});
  void observe(std::int64_t id, const Outcome& outcome, const Details& rest = {});
  /// The trial will have no outcome. It does not count as an evaluation.
  void cancel(std::int64_t id);
  /// The trials that have been neither observed nor cancelled, oldest first, and one of them.
  std::vector<Trial> pending() const;
  Trial trial(std::int64_t id) const;
  /// Points that were not asked for. They do not count as evaluations.
  void add(const Known& known);

  /// Why the run should end, if it should. Ask and tell go on working all the same.
  std::optional<Status> stop() const;
  Result result() const;
  /// With several objectives the answer is the front, and result() has no point.
  bool has_front() const;
  Front front() const;
  /// 0 for Options::several, until an outcome has shown it.
  std::size_t objective_count() const;
  std::vector<double> mean() const;
  /// The standard deviation of each variable, before bounds fold the distribution.
  std::vector<double> deviations() const;

  // The parts of result(), for problems where one more copy of a point matters.
  Summary summary() const;
  History history() const;
  Evaluations evaluations() const;
  /// Returns false, and leaves `out` alone, if there is no best point.
  bool best(std::span<double> out) const;
  bool best(std::span<float> out) const;
  std::vector<double> residuals() const;
  std::vector<std::size_t> residual_shape() const;
  Matrix covariance() const;
  void mean(std::span<double> out) const;
  void mean(std::span<float> out) const;
  /// A copy of the current distribution, or null if the search did not start from one.
  std::unique_ptr<Distribution> distribution() const;

  /// The whole state, in the checkpoint format.
  std::string serialize() const;
  /// Replaces the file atomically.
  void save(const std::filesystem::path& path) const;
  /// A checkpoint holds no code. A search on a Distribution needs an object of that family, and
  /// one with constraints needs their values passed to tell.
  static Optimizer deserialize(std::string_view bytes, const Distribution* family = nullptr);
  static Optimizer load(const std::filesystem::path& path, const Distribution* family = nullptr);

 private:
  friend class Minimizer;
  explicit Optimizer(std::unique_ptr<detail::Run> run);

  std::unique_ptr<detail::Run> run_;
};

/// Throws std::invalid_argument if so many points are too large to hand out at once.
void check_population_size(std::size_t rows, std::size_t columns, std::size_t element_size);

}  // namespace natevo
