// The bodies of the interfaces that wide code sees. They live here to be compiled at baseline.
#include <cstdint>
#include <limits>

#include "natevo/optimizer.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

Coordinates::~Coordinates() = default;
Strategy::~Strategy() = default;
Index Strategy::repeated_rows() const { return 0; }
void Strategy::position(Index /*row*/, double* /*out*/) const {}
void Strategy::take_in(bool /*at_start*/) {}
Index Strategy::chosen_rows() const { return 0; }
void Strategy::replace(Index /*row*/, const double* /*position*/, bool /*chosen*/) {}
Proposal Strategy::propose(double /*incumbent*/, double* /*point*/) { return Proposal::generation; }
void Strategy::observe(bool /*failed*/) {}
const Distribution* Strategy::distribution() const { return nullptr; }

StateVisitor::~StateVisitor() = default;
bool StateVisitor::in_memory() const { return false; }
StateVisitor::Scope::Scope(StateVisitor& visitor, const char* name) : visitor_(visitor) {
  visitor.enter(name);
}
StateVisitor::Scope::~Scope() { visitor_.leave(); }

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
  if ((number < 0 || number > most) && !in_memory()) {
    throw CheckpointError(text("its field ", name, " is ", number, ", outside 0 to ", most));
  }
  value = static_cast<Index>(number);
}

void StateVisitor::counter(const char* name, Index& value) {
  // Far enough from the end of the type that counting on cannot overflow.
  index(name, value, std::numeric_limits<Index>::max() / 1024);
}

void expect_consistent(bool holds, const char* name) {
  if (!holds)
    throw CheckpointError(text("its field ", name, " is missing or does not fit the rest"));
}

}  // namespace natevo::detail
