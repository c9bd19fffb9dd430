// What MSVC lacks of the extensions of GCC and Clang that the library uses. The build puts this
// file before every source. tests/test_platform.py checks that it is complete.
#pragma once

#include <cstring>

#define __attribute__(hints)
#define __builtin_memcpy std::memcpy
#define __builtin_prefetch(address, ...) static_cast<void>(address)
