#pragma once

#include "kernels/eigen.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The latest points with a finite value, oldest first.
class Archive {
 public:
  Archive(Index dimension, Index capacity)
      : capacity_(capacity), points_(capacity, dimension), values_(capacity) {}

  Index size() const { return size_; }
  Index capacity() const { return capacity_; }
  auto points() const { return points_.topRows(size_); }
  auto values() const { return values_.head(size_); }

  /// Appends `count` entries for the caller to set, and drops the oldest if it has to. Returns the
  /// position of the first.
  Index extend(Index count);
  double* point(Index i) { return &points_(i, 0); }
  double& value(Index i) { return values_[i]; }
  Memory memory() { return {values_.data(), size_}; }

  /// It loads an archive of any capacity, and holds the surplus until the next extend().
  void visit(StateVisitor& visitor);

 private:
  Index capacity_;
  Matrix points_;
  Vector values_;
  Index size_ = 0;
};

}  // namespace natevo::detail::NATEVO_ISA
