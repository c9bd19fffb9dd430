#include "run/records.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "natevo/optimizer.hpp"
#include "run/errors.hpp"

namespace natevo::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

constexpr std::uint32_t version = 1;
constexpr std::array<std::size_t, 4> element_sizes{1, 8, 4, 8};

template <class Number>
void append(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw CheckpointError("it ends too early");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <class Number>
Number take(std::string_view& bytes) {
  Number number{};
  const std::string_view taken = take(bytes, sizeof number);
  std::memcpy(&number, taken.data(), taken.size());
  return number;
}

/// The CRC-32 of zlib, 32 bytes at a time. Only the first of those wait for the sum so far.
std::uint32_t crc32(std::string_view bytes) {
  constexpr std::size_t width = 32;
  static constexpr auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, width> made{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xEDB88320U);
        table[byte] = crc;
      }
    }
    return made;
  }();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= width; bytes.remove_prefix(width)) {
    const auto entry = [&](std::size_t i, std::uint32_t mixed_in) {
      return tables[width - 1 - i][(static_cast<unsigned char>(bytes[i]) ^ mixed_in) & 0xFFU];
    };
    std::uint32_t next = 0;
#pragma GCC unroll 32
    for (std::size_t i = 4; i < width; ++i) next ^= entry(i, 0);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) next ^= entry(i, crc >> (8 * i));
    crc = next;
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8U) ^ tables[0][(crc ^ byte) & 0xFFU];
  return ~crc;
}

}  // namespace

RecordWriter::RecordWriter() : bytes_(checkpoint_signature) { append(bytes_, version); }

void RecordWriter::array(const char* name, Type type, void* data, Index count) {
  append(bytes_, static_cast<std::uint8_t>(std::strlen(name)));
  bytes_ += name;
  append(bytes_, type);
  append(bytes_, static_cast<std::uint64_t>(count));
  const std::size_t size = count * element_sizes[static_cast<int>(type)];
  // With room to spare, so that the small records after a large one do not move it.
  if (const std::size_t needed = bytes_.size() + size; needed > bytes_.capacity())
    bytes_.reserve(needed + needed / 4);
  if (count > 0) bytes_.append(static_cast<const char*>(data), size);
}

std::string RecordWriter::finish() {
  append(bytes_, crc32(bytes_));
  return std::move(bytes_);
}

RecordReader::RecordReader(std::string_view file) : rest_(file) {
  if (file.empty()) throw CheckpointError("it is empty");
  if (!file.starts_with(checkpoint_signature))
    throw CheckpointError("it is not a natevo checkpoint");
  rest_.remove_prefix(checkpoint_signature.size());
  const auto found = take<std::uint32_t>(rest_);
  if (found != version) {
    throw CheckpointError(text("it has format version ", found, " and this natevo reads version ",
                               version, ", so it is damaged or needs a newer natevo"));
  }
  std::string_view tail = rest_;
  rest_ = take(tail, std::max<std::size_t>(tail.size(), 4) - 4);
  if (take<std::uint32_t>(tail) != crc32(file.substr(0, file.size() - 4))) {
    throw CheckpointError("its checksum is wrong, so it was cut short or altered");
  }
}

RecordReader::Record RecordReader::parse(std::string_view bytes) {
  const std::string_view name = take(bytes, take<std::uint8_t>(bytes));
  const auto type = take<std::uint8_t>(bytes);
  const auto count = take<std::uint64_t>(bytes);
  if (type >= element_sizes.size() || count > bytes.size())
    throw CheckpointError("a record is malformed");
  const std::string_view payload = take(bytes, count * element_sizes[type]);
  return {name, type, static_cast<Index>(count), payload, bytes};
}

void RecordReader::array(const char* name, Type type, void* data, Index count) {
  const Record record = parse(rest_);
  expect_consistent(
      record.name == name && record.type == static_cast<int>(type) && record.count == count, name);
  if (count > 0) std::memcpy(data, record.payload.data(), record.payload.size());
  rest_ = record.rest;
}

Index RecordReader::next_count(Index /*current*/) { return parse(rest_).count; }

void RecordReader::expect_end() const {
  if (!rest_.empty()) throw CheckpointError("it has records left over");
}

std::optional<std::string> RecordReader::first_difference(RecordReader other) const {
  for (std::string_view rest = rest_; !rest.empty();) {
    const Record record = parse(rest);
    const std::string_view whole = rest.substr(0, rest.size() - record.rest.size());
    if (!other.rest_.starts_with(whole)) return std::string(record.name);
    other.rest_.remove_prefix(whole.size());
    rest = record.rest;
  }
  return std::nullopt;
}

void expect_consistent(bool holds, const char* name) {
  if (!holds)
    throw CheckpointError(text("its field ", name, " is missing or does not fit the rest"));
}

}  // namespace natevo::detail
