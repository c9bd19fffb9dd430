// Threefry-4x64 with 13 rounds (Salmon, Moraes, Dror, Shaw: "Parallel random numbers: as easy as
// 1, 2, 3", 2011). It is a pure function of key and counter, so any draw can be made again, and it
// only adds, rotates and xors, so a loop over counters vectorises on every instruction set.
#pragma once

#include <cstdint>

#include "natevo/kernels.hpp"

namespace natevo::detail {

/// What each channel of a seed is used for.
enum Channel : std::uint8_t {
  samples_channel = 0,
  /// Random parts of a method's first state. Its `generation` is the one the method starts at.
  initial_state_channel = 1,
  /// Further draws that a method needs in each generation.
  method_channel = 2,
  restart_channel = 3,
  choices_channel = 4,
  distribution_channel = 5,
  check_channel = 6,
  pareto_channel = 15,
  objective_channel = 16,
};

struct Words {
  std::uint64_t a, b, c, d;
};

// Internal linkage, so that the linker never swaps in the copy from a wider instruction set.
namespace {  // NOLINT(misc-anonymous-namespace-in-header, cert-dcl59-cpp)

template <int turn>
[[gnu::always_inline]] inline void mix(std::uint64_t& sum, std::uint64_t& turned) {
  sum += turned;
  turned = ((turned << turn) | (turned >> (64 - turn))) ^ sum;
}

template <int r0, int r1, int r2, int r3, class... Each>
[[gnu::always_inline]] inline void two_rounds(Each&... x) {
  ((mix<r0>(x.a, x.b), mix<r1>(x.c, x.d)), ...);
  ((mix<r2>(x.a, x.d), mix<r3>(x.c, x.b)), ...);
}

template <class... Each>
[[gnu::always_inline]] inline void add_key(const Words& key, Each&... x) {
  ((x = {x.a + key.a, x.b + key.b, x.c + key.c, x.d + key.d}), ...);
}

/// Turns counters into random words. Several take turns, so that the processor has other work
/// while one waits for its last round.
template <class... Each>
[[gnu::always_inline]] inline void threefry(const Words& key, Each&... x) {
  const std::uint64_t parity = 0x1BD11BDAA9FC1A22U ^ key.a ^ key.b ^ key.c ^ key.d;
  add_key(key, x...);
  two_rounds<14, 16, 52, 57>(x...);
  two_rounds<23, 40, 5, 37>(x...);
  add_key({key.b, key.c, key.d, parity + 1}, x...);
  two_rounds<25, 33, 46, 12>(x...);
  two_rounds<58, 22, 32, 32>(x...);
  add_key({key.c, key.d, parity, key.a + 2}, x...);
  two_rounds<14, 16, 52, 57>(x...);
  two_rounds<23, 40, 5, 37>(x...);
  add_key({key.d, parity, key.a, key.b + 3}, x...);
  ((mix<25>(x.a, x.b), mix<33>(x.c, x.d)), ...);
}

[[gnu::always_inline]] inline Words key_of(const Stream& stream) {
  return {stream.seed, stream.generation, stream.channel, 0};
}

[[gnu::always_inline]] inline Words random_words(const Stream& stream, std::uint64_t counter) {
  Words x{counter, 0, 0, 0};
  threefry(key_of(stream), x);
  return x;
}

/// Number `counter` of the stream, uniform on [0, 1).
[[gnu::always_inline]] inline double random_uniform(const Stream& stream, std::uint64_t counter) {
  return static_cast<double>(random_words(stream, counter).a >> 11U) * 0x1p-53;
}

}  // namespace
}  // namespace natevo::detail
