#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <vector>

#include "shared/fields.hpp"

namespace natevo::detail {

/// The fields of an object, held in memory to be dealt out in the same order: to another object, or
/// to the same one later. Not for wide code.
class Snapshot final : private StateVisitor {
 public:
  template <class Part>
  explicit Snapshot(Part& part) {
    part.visit(*this);
  }

  /// Works once.
  template <class Part>
  void give_to(Part& part) {
    giving_ = true;
    part.visit(*this);
  }

 private:
  struct Field {
    Index count;
    std::vector<std::byte> bytes;
  };

  void array(const char* /*name*/, Type type, void* data, Index count) override {
    auto* const bytes = static_cast<std::byte*>(data);
    if (giving_) {
      std::ranges::copy(fields_.front().bytes, bytes);
      fields_.pop_front();
    } else {
      fields_.push_back({count, {bytes, bytes + count * element_size(type)}});
    }
  }
  Index count_of(const char* /*name*/, Index current) override {
    return giving_ ? fields_.front().count : current;
  }
  bool loading() const override { return giving_; }
  bool in_memory() const override { return true; }
  void enter(const char* /*name*/) override {}
  void leave() override {}

  std::deque<Field> fields_;
  bool giving_ = false;
};

}  // namespace natevo::detail
