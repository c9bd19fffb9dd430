#pragma once

namespace natevo::detail {

/// -1 means all cores.
int thread_count(int requested);

}  // namespace natevo::detail
