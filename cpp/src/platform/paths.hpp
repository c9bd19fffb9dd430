// What is the same about files on every system.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace natevo::detail {

constexpr const char* cannot_read = "cannot read the checkpoint";
constexpr const char* cannot_write = "cannot write the checkpoint";

// On Windows, a path's own conversions use the local code page, which lacks most characters.
std::string to_utf8(const std::filesystem::path& path);
std::filesystem::path from_utf8(std::string_view name);

/// The files of one save.
struct Replacement {
  /// Throws std::filesystem::filesystem_error if something other than a file is in the way.
  explicit Replacement(const std::filesystem::path& path);

  /// Behind any links, so that the rename stays on one file system and leaves the link in place.
  std::filesystem::path target;
  /// A fixed name, so that what a killed process left is reused and does not pile up.
  std::filesystem::path draft;
  std::filesystem::file_status old;
};

/// The same for every way of naming the file.
std::filesystem::path lock_name(const std::filesystem::path& path);

}  // namespace natevo::detail
