#include <algorithm>
#include <cstddef>
#include <deque>
#include <vector>

#include "shared/fields.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {
namespace {

/// Collects the fields of one object, then deals them out in the same order to another.
class Handover final : public StateVisitor {
 public:
  void start_giving() { giving_ = true; }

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

 private:
  struct Field {
    Index count;
    std::vector<std::byte> bytes;
  };

  void enter(const char* /*name*/) override {}
  void leave() override {}

  std::deque<Field> fields_;
  bool giving_ = false;
};

}  // namespace

// No field of a method has a size that depends on the population, so its one list of state serves.
void Strategy::take_state(Strategy& other) {
  Handover handover;
  other.visit(handover);
  handover.start_giving();
  visit(handover);
}

}  // namespace natevo::detail
