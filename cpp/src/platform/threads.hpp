#pragma once

namespace natevo::detail {

/// -1 means all the cores that the process's affinity and its container's quota allow.
int thread_count(int requested);

}  // namespace natevo::detail
