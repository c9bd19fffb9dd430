#pragma once

#include <cstddef>

namespace natevo::detail {

/// Advises Linux to back a large, still untouched buffer with huge pages, as NumPy does. The first
/// pass over it then takes a sixth of the time. Elsewhere it does nothing.
void prefer_huge_pages(void* start, std::size_t bytes);

}  // namespace natevo::detail
