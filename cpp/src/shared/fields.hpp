// The kinds of field that a visit() can list, beyond plain numbers. Not for wide code.
#pragma once

#include <array>
#include <optional>
#include <type_traits>
#include <vector>

#include "shared/state.hpp"

namespace natevo::detail {

constexpr std::size_t element_size(StateVisitor::Type type) {
  return std::array<std::size_t, 4>{1, 8, 4, 8}[static_cast<std::size_t>(type)];
}

template <class Element>
constexpr StateVisitor::Type type_of() {
  using Type = StateVisitor::Type;
  if constexpr (std::is_same_v<Element, double>) return Type::float64;
  static_assert(sizeof(Element) == 8 || sizeof(Element) == 1);
  return sizeof(Element) == 8 ? Type::int64 : Type::byte;
}

/// A vector or string of fixed size.
template <class Sequence>
void visit_fixed(StateVisitor& visitor, const char* name, Sequence& sequence) {
  visitor.array(name, type_of<typename Sequence::value_type>(), sequence.data(),
                std::ssize(sequence));
}

/// A vector or string whose size comes from the file.
template <class Sequence>
void visit_sized(StateVisitor& visitor, const char* name, Sequence& sequence) {
  sequence.resize(static_cast<std::size_t>(visitor.count_of(name, std::ssize(sequence))));
  visit_fixed(visitor, name, sequence);
}

/// A vector whose size is a matter of tuning, and whose contents are advice. If the file's has
/// another size, it keeps its own contents and returns false.
template <class Sequence>
bool visit_advisory(StateVisitor& visitor, const char* name, Sequence& sequence) {
  const Index count = visitor.count_of(name, std::ssize(sequence));
  if (count == std::ssize(sequence)) {
    visit_fixed(visitor, name, sequence);
    return true;
  }
  std::vector<typename Sequence::value_type> unused(count);
  visit_fixed(visitor, name, unused);
  return false;
}

/// Anything with a visit(), in a folder of its own.
template <class Part>
void visit_part(StateVisitor& visitor, const char* name, Part& part) {
  const StateVisitor::Scope scope(visitor, name);
  part.visit(visitor);
}

/// An array of no number or one.
template <class Number>
void visit_optional(StateVisitor& visitor, const char* name, std::optional<Number>& value) {
  const bool present = visitor.count_of(name, value ? 1 : 0) > 0;
  Number number = value.value_or(0);
  visitor.array(name, type_of<Number>(), &number, present ? 1 : 0);
  value = present ? std::optional(number) : std::nullopt;
}

template <class Enum>
void visit_enum(StateVisitor& visitor, const char* name, Enum& value, Enum last) {
  auto number = static_cast<Index>(value);
  visitor.index(name, number, static_cast<Index>(last));
  value = static_cast<Enum>(number);
}

/// Throws CheckpointError unless the fields just loaded fit together.
void expect_consistent(bool holds, const char* name);

}  // namespace natevo::detail
