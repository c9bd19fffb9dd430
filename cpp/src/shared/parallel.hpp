#pragma once

#include "shared/index.hpp"

namespace natevo::detail {

/// Calls task(context, i) for each i below `count`, on up to `threads` threads, and rethrows the
/// first exception. The threads last for this call only, so a fork never inherits a dead pool.
void run_tasks(Index count, int threads, void (*task)(const void*, Index), const void* context);

template <class Task>
void parallel_for(Index count, int threads, const Task& task) {
  if (threads <= 1 || count <= 1) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  run_tasks(
      count, threads, [](const void* context, Index i) { (*static_cast<const Task*>(context))(i); },
      &task);
}

}  // namespace natevo::detail
