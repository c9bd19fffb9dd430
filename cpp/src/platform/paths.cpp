#include "platform/paths.hpp"

#include <system_error>

namespace natevo::detail {
namespace {

namespace fs = std::filesystem;

/// Follows links, also to a file that does not exist yet.
fs::path link_target(fs::path path) {
  // The limit ends a circle of links, which the caller's next step then reports.
  for (int links = 0; links < 40 && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

}  // namespace

std::string to_utf8(const fs::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

fs::path from_utf8(std::string_view name) { return std::u8string(name.begin(), name.end()); }

Replacement::Replacement(const fs::path& path)
    : target(link_target(fs::absolute(path))),
      draft(fs::path(target) += ".partial"),
      old(fs::status(target)) {
  if (!fs::exists(old) || fs::is_regular_file(old)) return;
  const std::errc why =
      fs::is_directory(old) ? std::errc::is_a_directory : std::errc::invalid_argument;
  throw fs::filesystem_error(cannot_write, path, std::make_error_code(why));
}

fs::path lock_name(const fs::path& path) {
  return fs::weakly_canonical(link_target(fs::absolute(path))) += ".lock";
}

}  // namespace natevo::detail
