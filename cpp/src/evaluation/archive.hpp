#pragma once

#include <span>
#include <vector>

#include "evaluation/outcomes.hpp"

namespace natevo::detail {

/// The latest points with their raw outcomes, oldest first. It outlives a search, and stays empty
/// unless the method wants it. Points are in the search's unfolded coordinates.
class Archive {
 public:
  /// Refers to the outputs.
  Archive(Index dimension, const Outputs& outputs) : dimension_(dimension), outputs_(outputs) {}

  Index size() const { return std::ssize(values_) - first_; }
  std::span<const double> points() const { return live(points_, dimension_); }
  /// To be minimised; +inf where the objective failed and the constraints did not.
  std::span<const double> values() const { return live(values_, 1); }
  MatrixView constraints() const { return table(constraints_, outputs_.constraint_count()); }
  MatrixView residuals() const { return table(residuals_, outputs_.residual_count()); }

  void clear();
  /// Forgets all but the latest rows.
  void keep_latest(Index count);
  /// Appends those rows of `outcomes`, and returns the room for their points.
  double* add(const Outcomes& outcomes, std::span<const Index> rows);

  void visit(StateVisitor& visitor);

 private:
  std::span<const double> live(const std::vector<double>& numbers, Index width) const {
    return std::span(numbers).subspan(first_ * width);
  }
  MatrixView table(const std::vector<double>& numbers, Index width) const {
    return {live(numbers, width).data(), static_cast<std::size_t>(size()),
            static_cast<std::size_t>(width)};
  }
  void compact();

  Index dimension_;
  const Outputs& outputs_;
  /// Forgotten rows stay in front until they are many, so that adding one does not move the rest.
  Index first_ = 0;
  std::vector<double> points_, values_, constraints_, residuals_;
};

}  // namespace natevo::detail
