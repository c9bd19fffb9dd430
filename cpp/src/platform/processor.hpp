// What the system says of the processor. posix/ and windows/ each implement it.
#pragma once

namespace natevo::detail {

/// 0 if the system does not tell.
int usable_cores();

// On x86-64 only. They cover the operating system's support too, and match the flags in
// cmake/flags.cmake.
bool runs_avx2();
bool runs_avx512();

}  // namespace natevo::detail
