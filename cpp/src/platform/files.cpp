#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace natevo::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const fs::path& path, int code = errno) {
  throw fs::filesystem_error(action, path, std::error_code(code, std::generic_category()));
}

/// The standard streams cannot flush a file to the disk, and do not say why they failed.
class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ < 0) return;
    // Closing alone would leave a lock with any process that was forked meanwhile.
    ::flock(number_, LOCK_UN);
    ::close(number_);
  }

  operator int() const { return number_; }

 private:
  int number_;
};

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return ::fsync(file) == 0;
}

/// Follows links, also to a file that does not exist yet.
fs::path link_target(fs::path path) {
  // The limit ends a circle of links, which the caller's next step then reports.
  for (int links = 0; links < 40 && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// Waits until no other writer has the open draft. Returns false if one has renamed it meanwhile.
bool claim(int file, const fs::path& draft) {
  while (::flock(file, LOCK_EX) != 0) {
    // Some network file systems have no locks, and a single writer needs none.
    if (errno != EINTR) return true;
  }
  struct stat opened{};
  struct stat named{};
  return ::fstat(file, &opened) != 0 ||
         (::stat(draft.c_str(), &named) == 0 && named.st_ino == opened.st_ino);
}

}  // namespace

std::string read_file(const fs::path& path, std::string_view signature) {
  const Descriptor file(path, O_RDONLY | O_NONBLOCK);
  if (file < 0) fail("cannot read the checkpoint", path);
  std::string bytes;
  std::array<char, 65536> block{};
  do {
    const ssize_t count = ::read(file, block.data(), block.size());
    if (count < 0) fail("cannot read the checkpoint", path);
    if (count == 0) break;
    bytes.append(block.data(), static_cast<std::size_t>(count));
  } while (bytes.starts_with(signature));
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  constexpr const char* action = "cannot write the checkpoint";
  // Through links, so that the rename stays on one file system and leaves the link in place.
  const fs::path target = link_target(fs::absolute(path));
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    fail(action, path, fs::is_directory(old) ? EISDIR : EINVAL);
  }
  // A fixed name, so that what a killed process left is reused and does not pile up.
  const fs::path draft = fs::path(target) += ".partial";
  while (true) {
    const Descriptor file(draft, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (file < 0) fail(action, path);
    if (!claim(file, draft)) continue;
    // The draft stays writable for its owner, in case it is left behind. Not every file system has
    // permissions, so a failure is no reason to lose the save.
    if (fs::exists(old)) ::fchmod(file, static_cast<mode_t>(old.permissions()) | S_IWUSR);
    if (::ftruncate(file, 0) == 0 && write_all(file, bytes) &&
        ::rename(draft.c_str(), target.c_str()) == 0) {
      return;
    }
    const int code = errno;
    ::unlink(draft.c_str());
    fail(action, path, code);
  }
}

}  // namespace natevo::detail
