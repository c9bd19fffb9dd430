#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace natevo::detail {

// posix/ and windows/ each implement these. All throw std::filesystem::filesystem_error.

/// Reads at most the first block of a file that does not begin with `signature`.
std::string read_file(const std::filesystem::path& path, std::string_view signature);

/// Whatever happens meanwhile, `path` holds either its old contents or all of the new. Writers of
/// one path take turns.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// The claim of one object, among all processes, on a path. It ends with its process, and a forked
/// child has no share in it. Since a save replaces the file, the lock is on `<path>.lock`.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False if the path was taken.
  bool held() const { return file_ != -1; }

 private:
  std::filesystem::path name_;
  /// A descriptor, or a handle of Windows.
  std::intptr_t file_ = -1;
};

}  // namespace natevo::detail
