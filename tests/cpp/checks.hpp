// What every doctest file includes.
#pragma once

#include <doctest/doctest.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "support.hpp"

namespace support {

/// Runs `test` with seeded options for each method, and names the method in a failure.
inline void for_each_method(const std::function<void(natevo::Options)>& test,
                            const std::vector<natevo::Method>& methods = all_methods()) {
  for (const natevo::Method& method : methods) {
    const std::string name(method.name());
    CAPTURE(name);
    test({.method = method, .seed = 1});
  }
}

#ifndef _WIN32
/// Runs `action` in a forked process, and returns whether it returned true.
inline bool in_child(const std::function<bool()>& action) {
  // Else the child would print what is waiting in the buffers again.
  if (std::fflush(nullptr) != 0) return false;
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(action() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
#endif

}  // namespace support

/// Checks that a statement throws `Error` with `part` in its message.
#define CHECK_ERROR(Error, part, ...) \
  CHECK_THROWS_WITH_AS((void)(__VA_ARGS__), doctest::Contains(part), Error)
#define CHECK_REJECTED(part, ...) CHECK_ERROR(std::invalid_argument, part, __VA_ARGS__)
