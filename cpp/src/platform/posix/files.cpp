#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <set>
#include <system_error>

#include "platform/paths.hpp"

namespace natevo::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const fs::path& path, int code = errno) {
  throw fs::filesystem_error(action, path, std::error_code(code, std::generic_category()));
}

/// Repeats a system call that a signal interrupts.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

int open_file(const fs::path& path, int flags) {
  return uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); });
}

/// The standard streams cannot flush a file to the disk, and do not say why they failed.
class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags) : number_(open_file(path, flags)) {}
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

bool flush(int file) {
  // Some file systems cannot, and a save that is not flushed is better than none.
  return uninterrupted([&] { return ::fsync(file); }) == 0 || errno == EINVAL || errno == ENOTSUP ||
         errno == ENOSYS;
}

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        uninterrupted([&] { return ::write(file, bytes.data(), bytes.size()); });
    if (written < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return flush(file);
}

/// False if whoever had the lock before has renamed or removed the open file.
bool still_named(int file, const fs::path& name) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file, &opened) != 0 ||
         (::stat(name.c_str(), &named) == 0 && named.st_ino == opened.st_ino);
}

/// Waits until no other writer has the open draft. Returns false if one has renamed it meanwhile.
bool claim(int file, const fs::path& draft) {
  // Some network file systems have no locks, and a single writer needs none.
  return uninterrupted([&] { return ::flock(file, LOCK_EX); }) != 0 || still_named(file, draft);
}

/// The lock files of each process. A record lock keeps out other processes only.
struct Claims {
  std::mutex guard;
  std::set<std::pair<pid_t, fs::path>> names;
};

Claims& claims() {
  static Claims all;
  return all;
}

}  // namespace

std::string read_file(const fs::path& path, std::string_view signature) {
  const Descriptor file(path, O_RDONLY | O_NONBLOCK);
  if (file < 0) fail(cannot_read, path);
  std::string bytes;
  std::array<char, 65536> block{};
  do {
    const ssize_t count = uninterrupted([&] { return ::read(file, block.data(), block.size()); });
    if (count < 0) fail(cannot_read, path);
    if (count == 0) break;
    bytes.append(block.data(), static_cast<std::size_t>(count));
  } while (bytes.starts_with(signature));
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const Replacement files(path);
  while (true) {
    const Descriptor file(files.draft, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (file < 0) fail(cannot_write, path);
    if (!claim(file, files.draft)) continue;
    // The draft stays writable for its owner, in case it is left behind. Not every file system has
    // permissions, so a failure is no reason to lose the save.
    if (fs::exists(files.old))
      ::fchmod(file, static_cast<mode_t>(files.old.permissions()) | S_IWUSR);
    if (uninterrupted([&] { return ::ftruncate(file, 0); }) == 0 && write_all(file, bytes) &&
        ::rename(files.draft.c_str(), files.target.c_str()) == 0) {
      // The new name lasts through a power cut once the folder is flushed, if that can be done.
      flush(Descriptor(files.target.parent_path(), O_RDONLY | O_DIRECTORY));
      return;
    }
    const int code = errno;
    ::unlink(files.draft.c_str());
    fail(cannot_write, path, code);
  }
}

FileLock::FileLock(const fs::path& path) : name_(lock_name(path)) {
  const std::scoped_lock guard(claims().guard);
  if (claims().names.contains({::getpid(), name_})) return;
  while (!held()) {
    const int file = open_file(name_, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (file < 0) fail(cannot_write, path);
    struct flock whole{};
    whole.l_type = F_WRLCK;
    // Any other error means that the file system has no locks.
    const bool taken = ::fcntl(file, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
    if (!taken && still_named(file, name_)) {
      file_ = file;
    } else {
      ::close(file);
      if (taken) return;
    }
  }
  claims().names.emplace(::getpid(), name_);
}

FileLock::~FileLock() {
  if (!held()) return;
  const std::scoped_lock guard(claims().guard);
  if (claims().names.erase({::getpid(), name_}) > 0) ::unlink(name_.c_str());
  ::close(static_cast<int>(file_));
}

}  // namespace natevo::detail
