// The checkpoint format: named, typed arrays between a header and a checksum (docs/checkpoints.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "shared/state.hpp"

namespace natevo::detail {

constexpr std::string_view checkpoint_signature = "\x89NATEVO\n";

class RecordWriter final : public StateVisitor {
 public:
  RecordWriter();

  void array(const char* name, Type type, void* data, Index count) override;
  Index next_count(Index current) override { return current; }
  bool loading() const override { return false; }

  /// Appends the checksum and hands over the file's bytes.
  std::string finish();

 private:
  std::string bytes_;
};

/// Throws CheckpointError, with a clause about the file, at anything unexpected.
class RecordReader final : public StateVisitor {
 public:
  explicit RecordReader(std::string_view file);

  void array(const char* name, Type type, void* data, Index count) override;
  Index next_count(Index current) override;
  bool loading() const override { return true; }

  Index bytes_left() const { return std::ssize(rest_); }
  void expect_end() const;
  /// The name of the first record of this file that `other` does not have in the same place.
  std::optional<std::string> first_difference(RecordReader other) const;

 private:
  struct Record {
    std::string_view name;
    std::uint8_t type;
    Index count;
    std::string_view payload;
    /// The bytes after it.
    std::string_view rest;
  };
  static Record parse(std::string_view bytes);

  std::string_view rest_;
};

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
  sequence.resize(static_cast<std::size_t>(visitor.next_count(std::ssize(sequence))));
  visit_fixed(visitor, name, sequence);
}

/// An array of no number or one.
template <class Number>
void visit_optional(StateVisitor& visitor, const char* name, std::optional<Number>& value) {
  const bool present = visitor.next_count(value ? 1 : 0) > 0;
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
