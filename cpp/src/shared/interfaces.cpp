// The bodies of the interfaces that wide code sees. They live here to be compiled at baseline.
#include <cstdint>
#include <limits>

#include "natevo/optimizer.hpp"
#include "run/errors.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

Coordinates::~Coordinates() = default;
Rounding::~Rounding() = default;
Strategy::~Strategy() = default;
Memory Strategy::memory() { return {nullptr, 0}; }
StateVisitor::~StateVisitor() = default;

void StateVisitor::operator()(const char* name, double* data, Index count) {
  array(name, Type::float64, data, count);
}

void StateVisitor::operator()(const char* name, float* data, Index count) {
  array(name, Type::float32, data, count);
}

void StateVisitor::operator()(const char* name, double& value) { (*this)(name, &value, 1); }

void StateVisitor::operator()(const char* name, bool& value) {
  Index number = value ? 1 : 0;
  index(name, number, 1);
  value = number != 0;
}

void StateVisitor::index(const char* name, Index& value, Index most) {
  std::int64_t number = value;
  array(name, Type::int64, &number, 1);
  if (number < 0 || number > most) {
    throw CheckpointError(text("its field ", name, " is ", number, ", outside 0 to ", most));
  }
  value = static_cast<Index>(number);
}

void StateVisitor::counter(const char* name, Index& value) {
  // Far enough from the end of the type that counting on cannot overflow.
  index(name, value, std::numeric_limits<Index>::max() / 1024);
}

}  // namespace natevo::detail
