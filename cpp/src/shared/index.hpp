#pragma once

#include <cstddef>

namespace natevo::detail {

using Index = std::ptrdiff_t;

}  // namespace natevo::detail
