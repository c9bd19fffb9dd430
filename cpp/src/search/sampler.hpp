#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "evaluation/ledger.hpp"
#include "problem/catalog.hpp"
#include "search/categorical.hpp"
#include "search/integers.hpp"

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
  /// If not empty, it stands for width * sigma0, with an entry for each coordinate.
  std::span<const double> spread{};
};

/// One distribution over the user's variables: a method for the coordinates, and the choices.
class Sampler final : public PointSource {
 public:
  /// Refers to the recipe and the archive.
  Sampler(const Recipe& recipe, const ArchiveView& archive, Index popsize, Index generation,
          const Origin& origin);

  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  Index popsize() const { return popsize_; }
  const Spread& spread() const { return spread_; }
  const Distribution* distribution() const {
    return strategy_ ? strategy_->distribution() : nullptr;
  }
  /// How long it takes, at worst, to try an alternative of a choice once.
  Index generations_per_try() const { return categorical_.generations_per_try(); }

  /// Draws the generation, unless that has been done.
  void prepare(Index generation);
  void points(Index generation, Index first, Index count, Buffer out) override;
  /// For the archive: the rows that it has already, and others as unfolded coordinates.
  Index repeated_rows() const { return strategy_->repeated_rows(); }
  void positions(Index generation, std::span<const Index> rows, double* out);

  // For rows that go out one by one.

  Index chosen_rows() const { return strategy_ ? strategy_->chosen_rows() : 0; }
  /// Unfolded, and not rounded.
  void position(Index generation, Index row, double* out);
  /// Moves a position, unless it is empty, to a point in the user's units.
  void locate(std::span<const double> point, std::span<double> position) const;
  /// Before update(): where a row was really evaluated. The position may be empty.
  void replace(Index generation, Index row, std::span<const double> point,
               std::span<const double> position, bool chosen);

  /// Returns false if the Fisher matrix is singular.
  bool update(Index generation, const Ranking& ranking);
  Proposal propose(double incumbent, double* position);
  void observe(bool failed);
  void take_in(bool at_start);
  void stretch(double factor);
  /// Keeps the distribution.
  void resize(Index popsize, Index generation);

  /// The first out.size() variables, in the user's units.
  template <class Out>
  void mean(std::span<Out> out) const;
  std::vector<double> deviations() const;

  void visit(StateVisitor& visitor);

 private:
  std::unique_ptr<Strategy> new_strategy(Index generation, const Origin& origin) const;
  void survey();
  template <class Out>
  void write_points(Index first, Index count, Out* out);
  template <class Scalar, class Out>
  void decoded_points(Index first, Index count, Out* out);

  const Recipe& recipe_;
  const Problem& problem_;
  const Space& space_;
  const ArchiveView& archive_;
  Index popsize_;
  /// Null if there are no coordinates.
  std::unique_ptr<Strategy> strategy_;
  Categorical categorical_;
  std::optional<Integers> integers_;
  Spread spread_{};
  std::optional<Index> prepared_;
  std::vector<double> drawn_;
};

}  // namespace natevo::detail
