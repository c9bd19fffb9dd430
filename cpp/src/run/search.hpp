#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "run/categorical.hpp"
#include "run/integers.hpp"
#include "run/space.hpp"

namespace natevo::detail {

/// Where a search is centred, and how wide it starts.
struct Origin {
  /// In the user's units.
  std::span<const double> point;
  /// Moves the centre at random by up to twice sigma0.
  bool scatter = false;
  /// Starts just above the finest useful spread, in place of sigma0.
  bool narrow = false;
  /// Multiplies sigma0.
  double width = 1;
};

/// One distribution over the user's variables: a method for the coordinates, and the choices.
/// A restart replaces it.
class Search {
 public:
  Search(const Problem& problem, Space& space, const Method& method, const Plan& plan,
         Index popsize, Index generation, const Origin& origin);

  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  Index popsize() const { return popsize_; }
  const Spread& spread() const { return spread_; }
  const Distribution* distribution() const;
  Memory memory() { return strategy_ ? strategy_->memory() : Memory{nullptr, 0}; }
  bool integers_are_narrow() { return !strategy_ || integers_.narrow(*strategy_); }
  /// How long it takes, at worst, to try an alternative of a choice once.
  Index generations_per_try() const { return categorical_.generations_per_try(); }

  /// Rows of a generation in the user's units. `Out` is double or float.
  template <class Out>
  void points(Index generation, Index first, Index count, Out* out);
  /// Returns false if the Fisher matrix is singular.
  bool update(Index generation, const Ranking& ranking);
  void stretch(double factor);

  /// The first out.size() variables, in the user's units.
  template <class Out>
  void mean(std::span<Out> out) const;
  std::vector<double> deviations() const;

  void visit(StateVisitor& visitor);

 private:
  void prepare(Index generation);
  void survey();
  template <class Scalar, class Out>
  void decoded_points(Index first, Index count, Out* out);

  const Problem& problem_;
  const Space& space_;
  Index popsize_;
  /// Null if there are no coordinates.
  std::unique_ptr<Strategy> strategy_;
  Categorical categorical_;
  Integers integers_;
  /// The method adapts its spread, and noise does not drown the signal for that.
  bool adapts_spread_;
  Spread spread_{};
  std::optional<Index> prepared_;
};

}  // namespace natevo::detail
