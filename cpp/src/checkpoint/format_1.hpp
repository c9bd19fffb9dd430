#pragma once

#include <span>

#include "checkpoint/records.hpp"

namespace natevo::detail {

/// The records of a format-1 file as format 2 has them. The result refers to the same bytes.
Records upgrade_format_1(std::span<const Record> old);

}  // namespace natevo::detail
