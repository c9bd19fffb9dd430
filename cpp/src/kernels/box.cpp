#include "kernels/box.hpp"

#include <cstdint>
#include <limits>
#include <type_traits>

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr auto least = [](auto a, auto b) { return a < b ? a : b; };
constexpr auto most = [](auto a, auto b) { return a > b ? a : b; };

template <class Scalar>
[[gnu::always_inline]] inline Scalar fold_one(const Box<Scalar>& box, Index j, Scalar y) {
  // Adding and taking away this rounds to a whole number, also without SSE4.
  constexpr Scalar rounder = Scalar{1.5} / std::numeric_limits<Scalar>::epsilon();
  const Scalar low = box.low[j];
  const Scalar high = box.high[j];
  const Scalar a = box.margin[j];

  y -= box.period[j] * (((y - box.centre[j]) * box.frequency[j] + rounder) - rounder);
  y = most(y, 2 * (low - a) - y);
  y = least(y, 2 * (high + a) - y);
  const Scalar above = y - (low - a);
  const Scalar below = (high + a) - y;
  const Scalar near_low = low + above * box.curvature[j] * above;
  const Scalar near_high = high - below * box.curvature[j] * below;
  y = above < 2 * a ? near_low : y;
  y = below < 2 * a ? near_high : y;
  return least(most(y, low), high);
}

}  // namespace

template <class Scalar>
void place(const Box<Scalar>* box, Index first, Index count, const Scalar* __restrict mean,
           Scalar length, const Scalar* __restrict scale, const Scalar* __restrict y,
           Scalar* __restrict out) {
  if (box == nullptr) {
    for (Index j = 0; j < count; ++j) out[j] = mean[j] + length * scale[j] * y[j];
    return;
  }
  // The fold leaves most of the box as it is, and seeing that is cheaper than folding. Once one
  // number is near an edge, others will be.
  constexpr Index piece = 512 / sizeof(Scalar);
  using Flag = std::conditional_t<sizeof(Scalar) == 8, std::int64_t, std::int32_t>;
  const Box<Scalar> arrays = *box;
  Index done = 0;
  for (; done + piece <= count; done += piece) {
    Flag near_edge = 0;
    for (Index j = done; j < done + piece; ++j) {
      const Scalar x = out[j] = mean[j] + length * scale[j] * y[j];
      const Scalar room = least(x - arrays.low[first + j], arrays.high[first + j] - x);
      near_edge |= room > arrays.margin[first + j] ? Flag{0} : Flag{1};
    }
    if (near_edge != 0) break;
  }
  for (Index j = done; j < count; ++j) {
    out[j] = fold_one(arrays, first + j, mean[j] + length * scale[j] * y[j]);
  }
}

template <class Scalar>
void fold(const Box<Scalar>& box, Index first, Index count, Scalar* values) {
  for (Index j = 0; j < count; ++j) values[j] = fold_one(box, first + j, values[j]);
}

template void place(const Box<double>*, Index, Index, const double*, double, const double*,
                    const double*, double*);
template void place(const Box<float>*, Index, Index, const float*, float, const float*,
                    const float*, float*);
template void fold(const Box<double>&, Index, Index, double*);
template void fold(const Box<float>&, Index, Index, float*);

}  // namespace natevo::detail::NATEVO_ISA
