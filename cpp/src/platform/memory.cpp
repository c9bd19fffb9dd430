#include "platform/memory.hpp"

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace natevo::detail {

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    (void)madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace natevo::detail
