// The checkpoint format: typed arrays named by path, between a header and a checksum
// (docs/checkpoints.md).
#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shared/state.hpp"

namespace natevo::detail {

constexpr std::string_view checkpoint_signature = "\x89NATEVO\n";

struct Record {
  std::string path;
  StateVisitor::Type type;
  std::string_view payload;

  Index count() const;
};

struct Records {
  std::vector<Record> list;
  /// The payloads that are not part of a file.
  std::list<std::string> made;
};

/// Keeps track of the folder.
class PathVisitor : public StateVisitor {
 protected:
  /// Empty, or it ends in a slash.
  const std::string& folder() const { return folder_; }

 private:
  void enter(const char* name) override;
  void leave() override;

  std::string folder_;
};

class RecordWriter final : public PathVisitor {
 public:
  RecordWriter();

  void array(const char* name, Type type, void* data, Index count) override;
  Index count_of(const char* /*name*/, Index current) override { return current; }
  bool loading() const override { return false; }

  /// Appends the checksum and hands over the file's bytes.
  std::string finish();

 private:
  std::string bytes_;
};

/// Reads a file of any released format as one of the present format. It refers to the file's bytes,
/// and throws CheckpointError, with a clause about the file, at anything unexpected.
class RecordReader final : public PathVisitor {
 public:
  explicit RecordReader(std::string_view file);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  void array(const char* name, Type type, void* data, Index count) override;
  Index count_of(const char* name, Index current) override;
  bool loading() const override { return true; }

  /// Going on without a field that a later natevo wrote could lose work, or change the problem.
  void expect_all_read() const;
  /// The path of the first record of this file that `other` lacks, or has with other contents.
  std::optional<std::string> first_difference(const RecordReader& other) const;

 private:
  const Record* find(std::string_view path) const;

  Records records_;
  std::unordered_map<std::string_view, std::size_t> positions_;
  std::vector<bool> read_;
};

}  // namespace natevo::detail
