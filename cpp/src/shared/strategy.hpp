// The boundary between the run, which is compiled once, and the methods, which are compiled for
// each instruction set. Nothing here may have an inline body: the linker keeps one copy of such
// code, and it could be the AVX-512 one.
#pragma once

#include <cstdint>
#include <limits>

#include "natevo/methods.hpp"
#include "shared/index.hpp"
#include "shared/ranking.hpp"
#include "shared/state.hpp"

namespace natevo {
class Distribution;
}

namespace natevo::detail {

/// The range in which a search can work in a float type.
template <class Scalar>
struct Limits {
  /// A standard deviation this small beside the mean moves only its last bits.
  static constexpr double rounding = 4 * double{std::numeric_limits<Scalar>::epsilon()};
  static constexpr double narrowest = sizeof(Scalar) == 8 ? 1e-150 : 1e-32;
  static constexpr double farthest = sizeof(Scalar) == 8 ? 1e150 : 1e32;
};

/// The box that the search folds into, as arrays with one entry per coordinate (see kernels/box).
template <class Scalar>
struct Box {
  const Scalar* low;
  const Scalar* high;
  /// The width of the rounded edge inside each bound.
  const Scalar* margin;
  /// 1 / (4 margin).
  const Scalar* curvature;
  /// The next three are 0 unless both ends are finite.
  const Scalar* centre;
  const Scalar* period;
  const Scalar* frequency;
};

/// How one coordinate of the search starts.
struct Coordinate {
  double mean;
  double sigma;
  /// The standard deviation at which it has converged, if its mean is near 0.
  double resolution;
};

class Coordinates {
 public:
  virtual ~Coordinates();
  virtual Coordinate at(Index j) const = 0;
};

/// What a method sees of the run's archive: the latest evaluations, oldest first. Tables are
/// row-major. The counts of residuals and constraints can grow, but only while it is empty.
struct ArchiveView {
  Index size = 0;
  /// How many of the last rows the present search has added.
  Index fresh = 0;
  /// During Strategy::update: how many of the last rows come from that generation.
  Index added = 0;
  /// The population is there to fill workers, and the values suit a model.
  bool crowded = false;
  /// One row for each, unfolded. An integer is where it was evaluated, not where it was drawn.
  const double* points = nullptr;
  /// What the search minimises, with the present weights of the constraints. They are finite.
  const double* merits = nullptr;
  /// To be minimised. Failed evaluations are left out, unless the search was steered by their
  /// constraints alone; then the value is +inf and the residuals mean nothing.
  const double* values = nullptr;
  /// The value at which the run ends, or NaN.
  double goal = 0;
  Index residual_count = 0;
  const double* residuals = nullptr;

  /// Constraint k asks that low[k] <= c <= high[k].
  Index constraint_count = 0;
  const double* constraints = nullptr;
  const double* low = nullptr;
  const double* high = nullptr;
  /// How far each may be broken.
  const double* tolerances = nullptr;
  /// The constraints that are linear in the folded coordinates, and a row of slopes for each.
  Index linear_count = 0;
  const Index* linear_columns = nullptr;
  const double* linear_slopes = nullptr;
};

/// What a method wants next, when it may have single points.
enum class Proposal : std::uint8_t {
  generation,
  /// The same, with a larger population from now on: the function has many minima.
  larger_generation,
  point,
  /// Nothing: its steps have converged.
  converged,
  /// Nothing: they are converging on a value that does not beat the incumbent.
  outdone,
};

struct Setup {
  Index dimension;
  Index popsize;
  bool single_precision;
  int threads;
  std::uint64_t seed;
  /// The first generation that the method will draw.
  std::uint64_t generation;
  /// Valid during construction only.
  const Coordinates* start;
  /// A Box of the method's float type that outlives it, or null without bounds.
  const void* box;
  /// Outlives the method. It stays empty unless Plan::archive_rows is set.
  const ArchiveView* archive;
  /// The user's own distribution at its start, if there is one.
  const Distribution* distribution;
  /// The user has said that a point's value changes from call to call.
  bool noisy = false;
};

/// The size of the search distribution, for the stopping rules.
struct Spread {
  /// The average standard deviation.
  double average;
  /// The largest standard deviation, in units of the finest one at which searching makes sense.
  double width_in_resolutions;
  /// The sum of all |mean| + standard deviation; not finite if the state is not.
  double extent;
  /// Most samples are the very same point, as when a discrete distribution has settled.
  bool one_point = false;
};

/// A search distribution and its update. Stopping, restarts, constraints and files are the run's.
class Strategy {
 public:
  virtual ~Strategy();

  /// Draws a generation. It changes nothing that visit() lists, so it can be done again.
  virtual void prepare(std::uint64_t generation) = 0;
  /// Writes rows of the prepared generation, folded into the box, in the method's float type.
  /// A row has the same bits however it is asked for.
  virtual void sample(Index first, Index count, void* out) = 0;
  /// Returns false, with the state unchanged, if the Fisher matrix is singular.
  virtual bool update(const Ranking& ranking) = 0;
  /// Keeps the standard deviations within what the box and the float type allow, and sums them up.
  virtual Spread survey() = 0;

  /// Unfolded, for `count` coordinates from `first`.
  virtual void mean(Index first, Index count, double* out) const = 0;
  virtual void deviations(Index first, Index count, double* out) const = 0;
  /// Multiplies the spread of those coordinates.
  virtual void stretch(Index first, Index count, double factor) = 0;

  // For a method that uses the archive.

  /// How many of the first rows of the prepared generation are points that it already has.
  virtual Index repeated_rows() const;
  /// A row of the prepared generation, unfolded.
  virtual void position(Index row, double* out) const;

  /// The archive has got rows from outside; `at_start`, the search has no others.
  virtual void take_in(bool at_start);

  // For a method with Plan::takes_points. Any other chooses none of its rows, or all.

  /// How many of the first rows of any generation are not draws, but points of its own choice.
  virtual Index chosen_rows() const;
  /// Between prepare() and update(): the row was evaluated at this position, which an earlier
  /// generation may have drawn or `chosen`.
  virtual void replace(Index row, const double* position, bool chosen);

  /// Asked whenever the caller takes one point at a time and nothing is out; but after
  /// Proposal::generation, only once that generation is done. It writes the point, unfolded.
  /// `incumbent` is the value that this search has to beat, or +inf.
  virtual Proposal propose(double incumbent, double* point);
  /// That point is now the archive's last row, unless it failed. A caller who turns to whole
  /// generations leaves this out.
  virtual void observe(bool failed);

  /// Null unless it is the user's own.
  virtual const Distribution* distribution() const;

  virtual void visit(StateVisitor& visitor) = 0;
  /// Takes over all that the same method has learnt with a population of another size.
  void take_state(Strategy& other);
};

/// What the run has to know about a method before it builds one.
struct Plan {
  /// Returns an object for the caller to delete.
  Strategy* (*create)(const Settings&, const Setup&) = nullptr;
  /// About how many numbers the method holds.
  double (*footprint)(double dimension, double popsize) = nullptr;
  /// How many of the latest evaluations it wants to see; null for none.
  Index (*archive_rows)(Index dimension, Index popsize, Index residuals,
                        Index constraints) = nullptr;
  Index popsize = 0;
  Index least_popsize = 2;
  Index least_dimension = 1;
  /// Rows 2k and 2k + 1 lie opposite each other, so the population is even.
  bool mirrored = false;
  /// Time and memory per sample are linear in the dimension, and float32 is on offer.
  bool linear = false;
  /// The spread does not adapt, so the run cuts it when progress stalls.
  bool anneal = false;
  /// It fits a model to the values. That makes small searches cheap, where the values suit one.
  bool uses_model = false;
  /// It can learn from points other than those it drew.
  bool takes_points = false;
  /// Scales the number of generations without progress that count as stagnation.
  double patience = 1;
  /// Set if the settings contradict each other.
  const char* objection = nullptr;
};

}  // namespace natevo::detail
