// What the products of thin_product.hpp share.
#pragma once

#include "kernels/thin_product.hpp"

namespace natevo::detail::NATEVO_ISA {

/// `count` doubles in one register, by the vector extension of GCC and Clang.
template <Index count>
struct Register {
  using Type [[gnu::vector_size(count * sizeof(double))]] = double;
};
template <>
struct Register<1> {
  using Type = double;
};
using Packet = Register<lanes>::Type;

template <class P>
[[gnu::always_inline]] inline P load(const double* from) {
  P packet;
  __builtin_memcpy(&packet, from, sizeof packet);
  return packet;
}

template <class P>
[[gnu::always_inline]] inline void store(double* to, P packet) {
  __builtin_memcpy(to, &packet, sizeof packet);
}

// A tile of C stays in registers: 24 of AVX-512's 32, or 12 of the others' 16.
constexpr Index tile_rows = 6;
constexpr Index tile_packets = lanes == 8 ? 4 : 2;

/// A block of the product: rows of C, columns of C, and terms of the sum.
struct Part {
  Index top, bottom, left, right, first_term, last_term;
};

}  // namespace natevo::detail::NATEVO_ISA
