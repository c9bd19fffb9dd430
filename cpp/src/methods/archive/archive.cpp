#include "methods/archive/archive.hpp"

#include <algorithm>
#include <cstring>

namespace natevo::detail::NATEVO_ISA {

Index Archive::extend(Index count) {
  const Index kept = std::min(size_, capacity() - count);
  const auto keep_last = [&](double* data, Index width) {
    if (kept > 0) std::memmove(data, data + (size_ - kept) * width, sizeof(double) * kept * width);
  };
  keep_last(points_.data(), points_.cols());
  keep_last(values_.data(), 1);
  size_ = kept + count;
  return kept;
}

void Archive::visit(StateVisitor& visitor) {
  size_ = visitor.next_count(size_ * points_.cols()) / points_.cols();
  if (size_ > values_.size()) {
    points_.resize(size_, Eigen::NoChange);
    values_.resize(size_);
  }
  visitor("archive_points", points_.data(), size_ * points_.cols());
  visitor("archive_values", values_.data(), size_);
}

}  // namespace natevo::detail::NATEVO_ISA
