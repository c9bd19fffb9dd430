#include "shared/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace natevo::detail {

void run_tasks(Index count, int threads, void (*task)(const void*, Index), const void* context) {
  std::atomic<Index> next = 0;
  std::mutex guard;
  std::exception_ptr failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      next = count;
      const std::scoped_lock lock(guard);
      if (!failure) failure = std::current_exception();
    }
  };
  const auto work = [&] {
    attempt([&] {
      for (Index i = next++; i < count; i = next++) task(context, i);
    });
  };

  std::vector<std::thread> helpers;
  attempt([&] {
    for (Index i = 1; i < std::min<Index>(threads, count); ++i) helpers.emplace_back(work);
  });
  work();
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace natevo::detail
