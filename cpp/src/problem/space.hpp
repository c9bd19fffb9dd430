#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "problem/problem.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

/// The map between the user's variables (index i) and the coordinates of the search (index j).
/// Pinned variables and choices have no coordinate. The others may be on a log scale, are folded
/// into their bounds, and may be rounded.
class Space {
 public:
  /// With Options::tol, a search may end at a spread of this many Coordinate::resolution.
  static constexpr double resolutions_in_tol = 100;

  /// Refers to the problem.
  explicit Space(const Problem& problem);
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  Index dimension() const { return dimension_; }
  /// Every variable is its own coordinate, so folded samples need no decoding.
  bool direct() const { return direct_; }
  Index variable(Index j) const { return direct_ ? j : variables_[j]; }
  /// The coordinates that are rounded.
  const std::vector<Index>& integers() const { return integers_; }
  /// The variables that are choices, with more than one alternative.
  const std::vector<Index>& choices() const { return choices_; }
  bool has_reals() const { return dimension_ > std::ssize(integers_); }

  /// A Box of the problem's float type, or null. The first call builds it, so that a problem that
  /// is too large is refused before that memory is taken.
  const void* box() const;
  void fold(Index first, std::span<double> coordinates) const;

  /// The variable's value for a folded coordinate, and the folded coordinate for a value.
  double value(Index j, double folded) const;
  double folded(Index j, double value) const;
  bool is_log(Index j) const { return !kinds_.empty() && kinds_[j].log; }
  bool is_integer(Index j) const { return !kinds_.empty() && kinds_[j].integer; }
  /// The point that folds to `folded`, on the same side of the folds as `near`.
  double unfolded(Index j, double folded, double near) const;
  /// Between a point in the user's units and its unfolded coordinates. Choices are those of x0.
  std::vector<double> decode(std::span<const double> position) const;
  void encode(std::span<const double> point, double* position) const;
  /// Every variable can take its entry of the point.
  bool holds(std::span<const double> point) const;
  /// `value` in the problem's float type, within the bounds of variable i.
  double representable(Index i, double value) const;

  /// The value nearest to `value` that the variable of coordinate j can take.
  double nearest(Index j, double value) const {
    return representable(variable(j), is_integer(j) ? std::round(value) + 0.0 : value);
  }

  /// The start of coordinate j when the search is centred on `value`.
  Coordinate start(Index j, double value) const;
  /// Where coordinate j starts in a restart, for u uniform on [0, 1): anywhere between its bounds,
  /// or within twice sigma0 of `mean` if that was given or an end is open.
  double scattered(Index j, double mean, double u) const;
  /// How large a change of coordinate j counts as large at `value`; both in the user's units.
  double scale(Index j, double value) const;
  /// sigma0, with what widen() has added.
  double sigma(Index j) const;
  /// sigma0 was left out, and is taken from a start so near 0 that it may only stand for 0.
  bool sigma_is_doubtful(Index j) const;
  void widen(double factor) { widening_ *= factor; }
  void widen(Index j, double factor);

  void visit(StateVisitor& visitor);

 private:
  template <class Scalar>
  struct BoxStore {
    std::vector<Scalar> numbers;
    Box<Scalar> box{};
  };
  template <class Scalar>
  const Box<Scalar>* build_box(BoxStore<Scalar>& store) const;

  /// What decoding a typed coordinate takes, at hand because every sample needs it.
  struct Kind {
    Range bounds;
    bool integer, log;
  };

  /// The point nearest to the box that folds to `folded`.
  double unfolded(Index j, double folded) const;
  /// The bounds of the folded coordinate.
  Range range(Index j) const;
  bool range_gives_scale(Index j) const;
  double given_sigma(Index j) const;
  double first_scale(Index j) const;
  double margin(Index j) const;

  const Problem& problem_;
  Index dimension_ = 0;
  bool direct_ = true;
  bool bounded_ = false;
  std::vector<Index> variables_, integers_, choices_;
  /// Empty unless the variables are typed.
  std::vector<Kind> kinds_;
  /// The median size of the entries of x0 that are not 0.
  double typical_start_ = 0;
  /// x0 looks like random draws around 0, so its entries share one scale.
  bool drawn_start_ = false;
  mutable BoxStore<double> box64_;
  mutable BoxStore<float> box32_;

  double widening_ = 1;
  std::vector<std::int64_t> widened_;
  std::vector<double> widened_by_;
};

}  // namespace natevo::detail
