#include "kernels/thin_product.hpp"

#include <algorithm>

#include "kernels/packet.hpp"
#include "shared/parallel.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

[[gnu::always_inline]] inline double sum_lanes(Packet packet) {
  Eigen::Array<double, lanes, 1> numbers;
  store(numbers.data(), packet);
  return numbers.sum();
}

constexpr Index dot_rows = lanes == 8 ? 4 : 3;
constexpr Index dot_columns = lanes == 8 ? 6 : 4;

/// The part's columns must need `packets` packets. A ragged edge costs no masks and no scalar
/// loop: the last packet overlaps its neighbour, and a row past the end repeats the last one.
template <Index size, Index packets>
void multiply_strip(const Product& p, const Part& part) {
  using P = typename Register<size>::Type;
  const Index last_offset = part.right - part.left - size;
  const auto offset = [&](Index v) { return v + 1 == packets ? last_offset : v * size; };
  const double alpha = p.alpha;
  const double beta = part.first_term == 0 ? p.beta : 1.0;

  for (Index top = part.top; top < part.bottom; top += tile_rows) {
    const Index height = std::min(tile_rows, part.bottom - top);
    const double* a[tile_rows];
    P sums[tile_rows][packets];
#pragma GCC unroll 8
    for (Index i = 0; i < tile_rows; ++i) {
      a[i] = p.A.data + (top + std::min(i, height - 1)) * p.A.row_stride;
#pragma GCC unroll 8
      for (Index v = 0; v < packets; ++v) sums[i][v] = P{};
    }
    for (Index k = part.first_term; k < part.last_term; ++k) {
      const double* row = p.B.data + k * p.B.stride + part.left;
      P b[packets];
#pragma GCC unroll 8
      for (Index v = 0; v < packets; ++v) b[v] = load<P>(row + offset(v));
#pragma GCC unroll 8
      for (Index i = 0; i < tile_rows; ++i) {
        const double factor = a[i][k * p.A.column_stride];
#pragma GCC unroll 8
        for (Index v = 0; v < packets; ++v) sums[i][v] += factor * b[v];
      }
    }
    double* const corner = p.C.data + top * p.C.stride + part.left;
    const Index stride = p.C.stride;
#pragma GCC unroll 8
    for (Index i = 0; i < tile_rows; ++i) {
      if (i >= height) break;
      double* row = corner + i * stride;
      P result[packets];
#pragma GCC unroll 8
      for (Index v = 0; v < packets; ++v) {
        result[v] = alpha * sums[i][v];
        if (beta != 0) result[v] += beta * load<P>(row + offset(v));
      }
#pragma GCC unroll 8
      for (Index v = 0; v < packets; ++v) store(row + offset(v), result[v]);
    }
  }
}

/// Picks the widest packets that fit the part, and as few of them as cover it.
template <Index size, Index packets>
void multiply_columns(const Product& p, const Part& part) {
  const Index width = part.right - part.left;
  if constexpr (packets > 1) {
    if (width <= (packets - 1) * size) return multiply_columns<size, packets - 1>(p, part);
  } else if constexpr (size > 1) {
    if (width < size) return multiply_columns<size / 2, 2>(p, part);
  }
  multiply_strip<size, packets>(p, part);
}

void multiply_part(const Product& p, Part part) {
  constexpr Index strip = tile_packets * lanes;
  const Index bottom = part.bottom;
  if (p.upper_only) part.left = std::max(part.left, part.top);
  for (const Index end = part.right; part.left < end; part.left = part.right) {
    const Index rest = end - part.left;
    // A last strip of one packet would leave most of the registers idle.
    const bool share = rest > strip && rest <= strip + lanes;
    part.right = part.left + (share ? strip - lanes : std::min(rest, strip));
    if (p.upper_only) part.bottom = std::min(bottom, part.right);
    multiply_columns<lanes, tile_packets>(p, part);
  }
}

void dot_tile(const double* const (&a)[dot_rows], const double* const (&b)[dot_columns],
              Index length, double (&out)[dot_rows][dot_columns]) {
  Packet sums[dot_rows][dot_columns];
#pragma GCC unroll 8
  for (auto& row : sums) {
#pragma GCC unroll 8
    for (Packet& sum : row) sum = Packet{};
  }
  const auto add = [&](Index k, auto keep) __attribute__((always_inline)) {
    Packet left[dot_rows];
#pragma GCC unroll 8
    for (Index i = 0; i < dot_rows; ++i) left[i] = keep(load<Packet>(a[i] + k));
#pragma GCC unroll 8
    for (Index j = 0; j < dot_columns; ++j) {
      const auto right = load<Packet>(b[j] + k);
#pragma GCC unroll 8
      for (Index i = 0; i < dot_rows; ++i) sums[i][j] += left[i] * right;
    }
  };
  Index k = 0;
  for (; k + lanes <= length; k += lanes) add(k, [](const Packet& all) { return all; });
  if (k < length) {
    // The last packet overlaps the one before; the lanes that were counted there are cleared.
    constexpr double positions[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const auto fresh = load<Packet>(positions) >= real(k - (length - lanes));
    add(length - lanes, [&](const Packet& all) { return fresh ? all : Packet{}; });
  }
#pragma GCC unroll 8
  for (Index i = 0; i < dot_rows; ++i) {
#pragma GCC unroll 8
    for (Index j = 0; j < dot_columns; ++j) out[i][j] = sum_lanes(sums[i][j]);
  }
}

}  // namespace

void multiply_thin(const Product& p, int threads) {
  const Index rows = p.C.rows;
  const Index columns = p.C.columns;
  const Index terms = p.A.columns;
  // A strip of B, `depth` rows long, stays in the first cache while `height` rows of C pass it.
  constexpr Index height = 8 * tile_rows;
  constexpr Index depth = 128;
  constexpr Index width = 256;
  if (rows <= height && terms <= depth && columns <= width) {
    multiply_part(p, {0, rows, 0, columns, 0, terms});
    return;
  }
  const Index across = ceil_divide(columns, width);
  const double nanoseconds = real(rows) * real(columns) * real(terms) / 32;
  parallel_for(ceil_divide(rows, height) * across, threads_for(nanoseconds, threads),
               [&](Index task) {
                 const Index top = task / across * height;
                 const Index bottom = std::min(top + height, rows);
                 const Index left = task % across * width;
                 const Index right = std::min(left + width, columns);
                 for (Index k = 0; k == 0 || k < terms; k += depth) {
                   multiply_part(p, {top, bottom, left, right, k, std::min(k + depth, terms)});
                 }
               });
}

void multiply_by_dots(Rows<double> C, Rows<const double> A, Rows<const double> B, double alpha,
                      double beta) {
  for (Index top = 0; top < C.rows; top += dot_rows) {
    const Index height = std::min(dot_rows, C.rows - top);
    const double* a[dot_rows];
    for (Index i = 0; i < dot_rows; ++i) a[i] = A.data + (top + std::min(i, height - 1)) * A.stride;
    for (Index left = 0; left < C.columns; left += dot_columns) {
      const Index width = std::min(dot_columns, C.columns - left);
      const double* b[dot_columns];
      for (Index j = 0; j < dot_columns; ++j) {
        b[j] = B.data + (left + std::min(j, width - 1)) * B.stride;
      }
      double dots[dot_rows][dot_columns];
      dot_tile(a, b, A.columns, dots);
      for (Index i = 0; i < height; ++i) {
        double* row = C.data + (top + i) * C.stride + left;
        for (Index j = 0; j < width; ++j) {
          row[j] = alpha * dots[i][j] + (beta == 0 ? 0.0 : beta * row[j]);
        }
      }
    }
  }
}

}  // namespace natevo::detail::NATEVO_ISA
