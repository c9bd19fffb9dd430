#include "platform/threads.hpp"

#include <algorithm>
#include <thread>

namespace natevo::detail {

int thread_count(int requested) {
  return requested > 0 ? requested
                       : std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace natevo::detail
