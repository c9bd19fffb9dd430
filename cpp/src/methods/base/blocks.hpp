// Long vectors are worked on in blocks that fit the first cache. Blocks and the order of every sum
// depend on the dimension alone, so the number of threads changes no bit of a result.
#pragma once

#include <algorithm>

#include "kernels/eigen.hpp"
#include "shared/parallel.hpp"

namespace natevo::detail::NATEVO_ISA {

/// A stretch of coordinates.
struct Block {
  Index first, size;

  /// Those coordinates of a vector.
  template <class Dense>
  auto operator()(Dense& vector) const {
    return vector.segment(first, size);
  }
};

template <class Scalar>
constexpr Index block_size = 4096 / sizeof(Scalar);

/// A block's worth of numbers, on the stack.
template <class Scalar>
using Tile = Eigen::Array<Scalar, Eigen::Dynamic, 1, Eigen::ColMajor, block_size<Scalar>, 1>;

/// The processor does not foresee a jump to the same block of the next row.
template <class Scalar>
void prefetch(const Scalar* numbers, Index count) {
  for (Index j = 0; j < count; j += 64 / sizeof(Scalar)) __builtin_prefetch(numbers + j);
}

template <class Scalar>
class Blocks {
 public:
  Blocks(Index dimension, int threads) : dimension_(dimension), threads_(threads) {}

  /// Calls visit(block) for the blocks that make up `span`, in order.
  template <class Visit>
  static void within(Block span, const Visit& visit, Index size = block_size<Scalar>) {
    const Index end = span.first + span.size;
    for (Index first = span.first; first < end; first += size) {
      visit(Block{first, std::min(size, end - first)});
    }
  }

  /// Calls visit(span) for runs of blocks, in parallel. `cost` is in nanoseconds per coordinate.
  template <class Visit>
  void spans(double cost, const Visit& visit) const {
    parallel_for(span_count(), threads_for(cost * real(dimension_), threads_), [&](Index i) {
      visit(Block{i * span_size, std::min(span_size, dimension_ - i * span_size)});
    });
  }

  template <class Visit>
  void each(double cost, const Visit& visit) const {
    spans(cost, [&](Block span) { within(span, visit); });
  }

  /// Combines what visit(block) returns, a fixed-size array of doubles, over all blocks.
  template <class Visit, class Combine>
  auto reduce(double cost, const Visit& visit, const Combine& combine) const {
    using Totals = decltype(visit(Block{}));
    if (dimension_ <= block_size<Scalar>) return visit(Block{0, dimension_});
    Eigen::Array<double, Totals::RowsAtCompileTime, Eigen::Dynamic> parts(
        Index{Totals::RowsAtCompileTime}, ceil_divide(dimension_, block_size<Scalar>));
    each(cost, [&](Block b) { parts.col(b.first / block_size<Scalar>) = visit(b); });
    Totals totals = parts.col(0);
    for (Index i = 1; i < parts.cols(); ++i) totals = combine(totals, Totals(parts.col(i)));
    return totals;
  }

  template <class Visit>
  auto sum(double cost, const Visit& visit) const {
    return reduce(cost, visit, [](const auto& a, const auto& b) { return (a + b).eval(); });
  }

 private:
  static constexpr Index span_size = 8 * block_size<Scalar>;
  Index span_count() const { return ceil_divide(dimension_, span_size); }

  Index dimension_;
  int threads_;
};

/// What a block hands to Blocks::sum and Blocks::reduce.
template <class... Numbers>
Eigen::Array<double, sizeof...(Numbers), 1> totals(Numbers... numbers) {
  return Eigen::Array<double, sizeof...(Numbers), 1>{static_cast<double>(numbers)...};
}

}  // namespace natevo::detail::NATEVO_ISA
