# The compiler's flags: natevo_flags for the whole library, flags_<set> for each instruction set that
# it can build, and optimization and kernel_flags for all of those.

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  # It ignores the attributes and pragmas of GCC, with these two warnings. It has no flag to make it
  # inline what the sets would share, so it builds the baseline alone.
  set(natevo_flags /bigobj /utf-8 /fp:precise /wd5030 /wd4068
    /FI${CMAKE_CURRENT_SOURCE_DIR}/src/platform/windows/msvc.hpp)
  set(flags_baseline "")
  set(optimization -DEIGEN_NO_DEBUG)
  set(kernel_flags "")
  return()
endif()

set(warnings -Wall -Wextra -Wno-psabi)
# A parent project's flags must not change results: its -march could fuse multiplications with
# additions, and its -ffast-math would remove the tests for NaN that find failed evaluations.
set(arithmetic -ffp-contract=off -fno-fast-math)
set(optimization -O3 -DEIGEN_NO_DEBUG)
# The last two let loops with square roots and comparisons vectorise; no result changes.
set(kernel_flags -Wno-ignored-attributes -fno-lto -ffp-contract=fast -fno-math-errno
  -fno-trapping-math)

# These match the tests that src/platform/processor.hpp declares.
set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 warns about its own AVX-512 header (GCC bug 105593).
  list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
  if(WIN32)
    # There it spills wide registers to a stack that is not aligned for them (GCC bug 54412).
    unset(flags_avx2)
    unset(flags_avx512)
  endif()
elseif(MSVC)
  # To clang-cl, -Wall means every warning there is, and a debug build's /Ob0 would outlast -O3.
  foreach(flags arithmetic optimization kernel_flags flags_avx2 flags_avx512)
    list(TRANSFORM ${flags} PREPEND /clang:)
  endforeach()
  set(warnings /W4)
  list(APPEND optimization /Ob2)
endif()
set(natevo_flags ${warnings} ${arithmetic})
