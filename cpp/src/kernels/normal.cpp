// Standard normal numbers by the Box-Muller transform, in loops without branches that the compiler
// vectorises. The logarithm and the sine are short series: their arguments lie in known, narrow
// ranges, so the range reduction that makes general versions slow is not needed.
#include "kernels/normal.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>

#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

// A group is the output of 8 consecutive counters: 128 bytes of radii, then 128 of angles. It
// turns into as many bytes of cosine terms, then sine terms. The layout is the same everywhere.
constexpr Index counters_per_group = 8;
constexpr Index group_bytes = 256;
constexpr Index groups_per_pass = 8;

template <class Scalar>
struct Format {
  static constexpr bool wide = sizeof(Scalar) == 8;
  using Bits = std::conditional_t<wide, std::uint64_t, std::uint32_t>;
  static constexpr int width = 8 * sizeof(Scalar);
  static constexpr int mantissa = std::numeric_limits<Scalar>::digits - 1;
  static constexpr Bits one = __builtin_bit_cast(Bits, Scalar{1});
  static constexpr Index group = group_bytes / sizeof(Scalar);
  // Enough terms for the first one left out to fall below the rounding error.
  static constexpr int log_terms = wide ? 10 : 5;
  static constexpr int sine_terms = wide ? 8 : 5;
};

constexpr double inverse_factorial(int n) { return n < 2 ? 1.0 : inverse_factorial(n - 1) / n; }
/// Of 4 atanh.
constexpr double atanh_term(int k) { return 4.0 / (2 * k + 1); }
constexpr double sine_term(int k) { return (k % 2 == 0 ? 1 : -1) * inverse_factorial(2 * k + 1); }
constexpr double cosine_term(int k) { return (k % 2 == 0 ? 1 : -1) * inverse_factorial(2 * k); }

/// Two terms at a time, which halves the chain of operations that wait for each other.
template <double (*term)(int), int count, int k = 0, class Scalar>
[[gnu::always_inline]] inline Scalar series(Scalar x) {
  constexpr auto even = static_cast<Scalar>(term(k));
  constexpr auto odd = static_cast<Scalar>(term(k + 1));
  if constexpr (k + 1 == count) {
    return even;
  } else if constexpr (k + 2 == count) {
    return even + x * odd;
  } else {
    return (even + x * odd) + (x * x) * series<term, count, k + 2>(x);
  }
}

/// Uniform on (0, 1]. A float takes 31 bits, not just its 23, so that its tail passes 6 sigma.
template <class Scalar, class F = Format<Scalar>>
[[gnu::always_inline]] inline Scalar open_uniform(typename F::Bits bits) {
  if constexpr (F::wide) {
    return 2.0 - __builtin_bit_cast(double, (bits >> 12U) | F::one);
  } else {
    return (static_cast<float>(static_cast<std::int32_t>(bits >> 1U)) + 0.5F) * 0x1p-31F;
  }
}

/// Writes u as 2^-k (1 - s) / (1 + s), with the fraction in [sqrt(1/2), sqrt(2)). Then
/// -ln u = k ln 2 + 2 atanh s.
template <class Scalar, class F = Format<Scalar>>
[[gnu::always_inline]] inline void reduce(Scalar u, Scalar& halvings, Scalar& s) {
  using Bits = typename F::Bits;
  constexpr Bits top = __builtin_bit_cast(Bits, std::numbers::sqrt2_v<Scalar>) - 1;
  constexpr auto whole = static_cast<Scalar>(Bits{1} << F::mantissa);
  const auto bits = __builtin_bit_cast(Bits, u);
  const Bits k = (top - bits) >> F::mantissa;
  const auto m = __builtin_bit_cast(Scalar, bits + (k << F::mantissa));
  // k as a float, without the 64-bit conversion that AVX2 lacks.
  halvings = __builtin_bit_cast(Scalar, k | __builtin_bit_cast(Bits, whole)) - whole;
  s = (1 - m) / (1 + m);
}

constexpr Index counters_per_pass = groups_per_pass * counters_per_group;

/// The words of one group, or of two side by side.
template <bool two>
[[gnu::always_inline]] inline void make_words(const Stream& stream, Index group,
                                              std::uint64_t* out) {
  const auto put = [out](const Words& x, Index i) {
    out[i] = x.a;
    out[i + counters_per_pass] = x.b;
    out[i + 2 * counters_per_pass] = x.c;
    out[i + 3 * counters_per_pass] = x.d;
  };
#pragma GCC unroll 1
  for (Index i = 0; i < counters_per_group; ++i) {
    Words x{static_cast<std::uint64_t>(group * counters_per_group + i), 0, 0, 0};
    if constexpr (two) {
      Words y{x.a + counters_per_group, 0, 0, 0};
      threefry(key_of(stream), x, y);
      put(y, i + counters_per_group);
    } else {
      threefry(key_of(stream), x);
    }
    put(x, i);
  }
}

/// Each stage has a loop of its own. In one loop, the chain from the division to the last product
/// is too long for the processor to overlap with the next.
template <class Scalar>
void make_groups(Stream stream, Index first, Index count, Scalar* __restrict out) {
  using F = Format<Scalar>;
  using Bits = typename F::Bits;
  constexpr Index quarter = F::group / 4;
  constexpr Scalar ln4 = 2 * std::numbers::ln2_v<Scalar>;
  constexpr Index per_word = groups_per_pass * quarter;

  for (Index done = 0; done < count; done += groups_per_pass) {
    const Index groups = std::min(groups_per_pass, count - done);
    alignas(64) std::uint64_t words[4 * counters_per_pass];
    Index made = 0;
    for (; made + 2 <= groups; made += 2)
      make_words<true>(stream, first + done + made, words + made * counters_per_group);
    if (made < groups)
      make_words<false>(stream, first + done + made, words + made * counters_per_group);
    const auto bits_at = [&](Index word, Index i) {
      Bits bits = 0;
      std::memcpy(
          &bits,
          reinterpret_cast<const unsigned char*>(words) + (word * per_word + i) * sizeof(Bits),
          sizeof(Bits));
      return bits;
    };
    alignas(64) Scalar halvings[2][per_word];
    alignas(64) Scalar s[2][per_word];
    alignas(64) Scalar squared_radius[2][per_word];
    for (Index word = 0; word < 2; ++word) {
      for (Index i = 0; i < groups * quarter; ++i)
        reduce(open_uniform<Scalar>(bits_at(word, i)), halvings[word][i], s[word][i]);
    }
    for (Index word = 0; word < 2; ++word) {
      for (Index i = 0; i < groups * quarter; ++i) {
        const Scalar x = s[word][i];
        squared_radius[word][i] =
            halvings[word][i] * ln4 + x * series<atanh_term, F::log_terms>(x * x);
      }
    }
    for (Index group = 0; group < groups; ++group) {
      for (Index word = 0; word < 2; ++word) {
        Scalar* to = out + (done + group) * F::group + word * quarter;
#pragma GCC unroll 1
        for (Index i = 0; i < quarter; ++i) {
          const Scalar r = std::sqrt(squared_radius[word][group * quarter + i]);
          const Bits angle_bits = bits_at(2 + word, group * quarter + i);
          // t is uniform on [-pi/4, pi/4). Twice t covers half the circle; a spare bit mirrors it.
          const auto unit =
              __builtin_bit_cast(Scalar, (angle_bits >> (F::width - F::mantissa)) | F::one);
          const Scalar t = (unit - Scalar{1.5}) * (std::numbers::pi_v<Scalar> / 2);
          const Scalar sine = t * series<sine_term, F::sine_terms>(t * t);
          const Scalar cosine = series<cosine_term, F::sine_terms + 1>(t * t);
          const Scalar twice = 2 * r * sine;
          const auto across = __builtin_bit_cast(Bits, r - twice * sine);
          to[i] = __builtin_bit_cast(Scalar, across ^ (angle_bits << (F::width - 1)));
          to[2 * quarter + i] = twice * cosine;
        }
      }
    }
  }
}

}  // namespace

template <class Scalar>
void normal_range(const Stream& stream, Index position, Index count, Scalar* out) {
  constexpr Index group = Format<Scalar>::group;
  constexpr Index buffered = groups_per_pass * group;
  while (count > 0) {
    const Index skip = position % group;
    Index made = count / group * group;
    if (skip == 0 && (made == count || count > buffered)) {
      make_groups(stream, position / group, made / group, out);
    } else {
      alignas(64) Scalar buffer[buffered];
      made = std::min(count, buffered - skip);
      make_groups(stream, position / group, ceil_divide(skip + made, group), buffer);
      std::memcpy(out, buffer + skip, made * sizeof(Scalar));
    }
    position += made;
    out += made;
    count -= made;
  }
}

template <class Scalar>
void normal_rows(const Stream& stream, Index first, Index count, Index columns, Scalar* out) {
  if (row_position(1, columns) == columns) {
    normal_range(stream, first * columns, count * columns, out);
    return;
  }
  for (Index i = 0; i < count; ++i) {
    normal_range(stream, row_position(first + i, columns), columns, out + i * columns);
  }
}

template void normal_range(const Stream&, Index, Index, double*);
template void normal_range(const Stream&, Index, Index, float*);
template void normal_rows(const Stream&, Index, Index, Index, double*);
template void normal_rows(const Stream&, Index, Index, Index, float*);

}  // namespace natevo::detail::NATEVO_ISA
