#include "run/files.hpp"

#include <fcntl.h>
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
    if (number_ >= 0) ::close(number_);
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
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    fail(action, path, fs::is_directory(target) ? EISDIR : EINVAL);
  }
  // A fixed name, so that what a killed process left is reused and does not pile up.
  const fs::path draft = fs::path(target) += ".partial";
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  if (file < 0) fail(action, path);
  if (!write_all(file, bytes) || ::rename(draft.c_str(), target.c_str()) != 0) {
    const int code = errno;
    ::unlink(draft.c_str());
    fail(action, path, code);
  }
}

}  // namespace natevo::detail
