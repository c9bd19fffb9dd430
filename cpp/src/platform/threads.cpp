#include "platform/threads.hpp"

#include <algorithm>

#include "platform/processor.hpp"

namespace natevo::detail {

int thread_count(int requested) { return requested > 0 ? requested : std::max(1, usable_cores()); }

}  // namespace natevo::detail
