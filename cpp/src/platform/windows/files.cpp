// Whoever opens a file on Windows says what others may do with it meanwhile, and that is the lock.
#include "platform/files.hpp"

#include <windows.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <memory>
#include <system_error>

#include "platform/paths.hpp"

namespace natevo::detail {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(HANDLE file) const { CloseHandle(file); }
};
using File = std::unique_ptr<void, Close>;

[[noreturn]] void fail(const char* action, const fs::path& path, DWORD code = GetLastError()) {
  throw fs::filesystem_error(action, path, {static_cast<int>(code), std::system_category()});
}

/// Null on failure. No child process inherits it.
File open_file(const fs::path& path, DWORD access, DWORD others, DWORD creation, DWORD flags = 0) {
  HANDLE file = CreateFileW(path.c_str(), access, others, nullptr, creation, flags, nullptr);
  return File(file == INVALID_HANDLE_VALUE ? nullptr : file);
}

/// Repeats a call that another program gets in the way of. A reader, an indexer or a virus scanner
/// holds a file for a moment, and Windows reports some of that as a lack of permission.
template <class Call>
auto patiently(const Call& call) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (true) {
    auto result = call();
    const DWORD code = GetLastError();
    const bool in_use = code == ERROR_SHARING_VIOLATION || code == ERROR_ACCESS_DENIED;
    if (result || !in_use || std::chrono::steady_clock::now() >= deadline) {
      SetLastError(code);
      return result;
    }
    Sleep(1);
  }
}

bool write_all(HANDLE file, std::string_view bytes) {
  while (!bytes.empty()) {
    // A network drive can refuse much larger pieces.
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1U << 24U));
    DWORD written = 0;
    if (WriteFile(file, bytes.data(), size, &written, nullptr) == 0) return false;
    bytes.remove_prefix(written);
  }
  // Some file systems cannot flush, and a save that is not flushed is better than none.
  return FlushFileBuffers(file) != 0 || GetLastError() == ERROR_INVALID_FUNCTION ||
         GetLastError() == ERROR_NOT_SUPPORTED;
}

}  // namespace

std::string read_file(const fs::path& path, std::string_view signature) {
  if (fs::is_directory(path))
    throw fs::filesystem_error(cannot_read, path, std::make_error_code(std::errc::is_a_directory));
  const File file = patiently([&] {
    return open_file(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                     OPEN_EXISTING);
  });
  if (!file) fail(cannot_read, path);
  std::string bytes;
  std::array<char, 65536> block{};
  do {
    DWORD count = 0;
    if (ReadFile(file.get(), block.data(), DWORD{sizeof block}, &count, nullptr) == 0)
      fail(cannot_read, path);
    if (count == 0) break;
    bytes.append(block.data(), count);
  } while (bytes.starts_with(signature));
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const Replacement files(path);
  // It stays open until it has its new name, which keeps other writers out.
  const File file = patiently([&] {
    return open_file(files.draft, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, OPEN_ALWAYS);
  });
  if (!file) fail(cannot_write, path);
  const auto rename = [&] {
    return MoveFileExW(files.draft.c_str(), files.target.c_str(),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
  };
  if (SetEndOfFile(file.get()) != 0 && write_all(file.get(), bytes) && patiently(rename)) return;
  const DWORD code = GetLastError();
  DeleteFileW(files.draft.c_str());
  fail(cannot_write, path, code);
}

FileLock::FileLock(const fs::path& path) : name_(lock_name(path)) {
  File file;
  const auto settled = [&] {
    file = open_file(name_, GENERIC_WRITE, 0, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE);
    return file || GetLastError() == ERROR_SHARING_VIOLATION;
  };
  if (!patiently(settled)) fail(cannot_write, path);
  if (file) file_ = std::bit_cast<std::intptr_t>(file.release());
}

FileLock::~FileLock() {
  if (held()) CloseHandle(std::bit_cast<HANDLE>(file_));
}

}  // namespace natevo::detail
