#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace natevo::detail {

// Both throw std::filesystem::filesystem_error.

/// Reads at most the first block of a file that does not begin with `signature`.
std::string read_file(const std::filesystem::path& path, std::string_view signature);

/// Whatever happens meanwhile, `path` holds either its old contents or all of the new. Writers of
/// one path take turns.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace natevo::detail
