#include "checkpoint/records.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "checkpoint/format_1.hpp"
#include "natevo/optimizer.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

constexpr std::uint32_t version = 2;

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

Record take_record(std::string_view& bytes) {
  const std::string_view path = take(bytes, take<std::uint8_t>(bytes));
  const auto type = take<std::uint8_t>(bytes);
  const auto count = take<std::uint64_t>(bytes);
  if (type > static_cast<int>(StateVisitor::Type::float64) || count > bytes.size())
    throw CheckpointError("a record is malformed");
  const auto known = static_cast<StateVisitor::Type>(type);
  return {std::string(path), known, take(bytes, count * element_size(known))};
}

/// Floats compare as numbers, so that 0 equals -0.
bool same_contents(const Record& a, const Record& b) {
  if (a.type != b.type || a.payload.size() != b.payload.size()) return false;
  if (a.payload == b.payload) return true;
  if (a.type != StateVisitor::Type::float64) return false;
  for (std::string_view left = a.payload, right = b.payload; !left.empty();) {
    if (take<double>(left) != take<double>(right)) return false;
  }
  return true;
}

}  // namespace

Index Record::count() const { return static_cast<Index>(payload.size() / element_size(type)); }

void PathVisitor::enter(const char* name) { (folder_ += name) += '/'; }

void PathVisitor::leave() { folder_.resize(folder_.rfind('/', folder_.size() - 2) + 1); }

RecordWriter::RecordWriter() : bytes_(checkpoint_signature) { append(bytes_, version); }

void RecordWriter::array(const char* name, Type type, void* data, Index count) {
  append(bytes_, static_cast<std::uint8_t>(folder().size() + std::strlen(name)));
  (bytes_ += folder()) += name;
  append(bytes_, type);
  append(bytes_, static_cast<std::uint64_t>(count));
  const std::size_t size = count * element_size(type);
  // With room to spare, so that the small records after a large one do not move it.
  if (const std::size_t needed = bytes_.size() + size; needed > bytes_.capacity())
    bytes_.reserve(needed + needed / 4);
  if (count > 0) bytes_.append(static_cast<const char*>(data), size);
}

std::string RecordWriter::finish() {
  append(bytes_, crc32(bytes_));
  return std::move(bytes_);
}

RecordReader::RecordReader(std::string_view file) {
  if (file.empty()) throw CheckpointError("it is empty");
  if (!file.starts_with(checkpoint_signature))
    throw CheckpointError("it is not a natevo checkpoint");
  std::string_view tail = file.substr(checkpoint_signature.size());
  const auto found = take<std::uint32_t>(tail);
  if (found < 1 || found > version) {
    throw CheckpointError(text("it has format version ", found, " and this natevo reads up to ",
                               version, ", so it is damaged or needs a newer natevo"));
  }
  std::string_view body = take(tail, std::max<std::size_t>(tail.size(), 4) - 4);
  if (take<std::uint32_t>(tail) != crc32(file.substr(0, file.size() - 4))) {
    throw CheckpointError("its checksum is wrong, so it was cut short or altered");
  }
  while (!body.empty()) records_.list.push_back(take_record(body));
  if (found == 1) records_ = upgrade_format_1(records_.list);

  read_.resize(records_.list.size());
  positions_.reserve(records_.list.size());
  for (const Record& record : records_.list)
    expect_consistent(positions_.emplace(record.path, positions_.size()).second,
                      record.path.c_str());
}

const Record* RecordReader::find(std::string_view path) const {
  const auto found = positions_.find(path);
  return found == positions_.end() ? nullptr : &records_.list[found->second];
}

void RecordReader::array(const char* name, Type type, void* data, Index count) {
  const Record* record = find(folder() + name);
  if (record == nullptr) return;
  expect_consistent(record->type == type && record->count() == count, record->path.c_str());
  if (count > 0) std::memcpy(data, record->payload.data(), record->payload.size());
  read_[record - records_.list.data()] = true;
}

Index RecordReader::count_of(const char* name, Index current) {
  const Record* record = find(folder() + name);
  return record == nullptr ? current : record->count();
}

void RecordReader::expect_all_read() const {
  const auto unread = std::find(read_.begin(), read_.end(), false);  // NOLINT(modernize-use-ranges)
  if (unread == read_.end()) return;
  throw CheckpointError(text("it has the unknown field ",
                             records_.list[unread - read_.begin()].path,
                             ", so it is damaged or needs a newer natevo"));
}

std::optional<std::string> RecordReader::first_difference(const RecordReader& other) const {
  for (const Record& record : records_.list) {
    const Record* twin = other.find(record.path);
    if (twin == nullptr || !same_contents(record, *twin)) return record.path;
  }
  return std::nullopt;
}

}  // namespace natevo::detail
