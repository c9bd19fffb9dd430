#include "platform/processor.hpp"

#include <intrin.h>
#include <windows.h>

#include <array>
#include <bit>

namespace natevo::detail {

int usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  // The masks cover one group of at most 64 cores.
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) != 0 && allowed != all)
    return std::popcount(allowed);
  return static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

#if defined(__x86_64__) || defined(_M_X64)
namespace {

// __builtin_cpu_supports would need a library that clang-cl does not link.
struct Leaf {
  unsigned eax, ebx, ecx, edx;
};

Leaf cpuid(int number) {
  std::array<int, 4> registers{};
  __cpuidex(registers.data(), number, 0);
  return std::bit_cast<Leaf>(registers);
}

template <int... bit>
bool has_bits(DWORD64 word) {
  return (((word >> bit & 1U) != 0) && ...);
}

}  // namespace

bool runs_avx2() {
  // That Windows saves the registers; FMA; AVX2.
  return has_bits<1, 2>(GetEnabledXStateFeatures()) && has_bits<12>(cpuid(1).ecx) &&
         cpuid(0).eax >= 7 && has_bits<5>(cpuid(7).ebx);
}

bool runs_avx512() {
  // The same; F, DQ and VL.
  return runs_avx2() && has_bits<5, 6, 7>(GetEnabledXStateFeatures()) &&
         has_bits<16, 17, 31>(cpuid(7).ebx);
}
#endif

}  // namespace natevo::detail
