// A product in the manner of Goto and van de Geijn (2008). Unlike Eigen's, it asks for the next
// block of memory while it multiplies, so that a matrix beyond the cache costs little extra.
#include <algorithm>

#include "kernels/packet.hpp"
#include "shared/parallel.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

constexpr Index tile_columns = tile_packets * lanes;
// A block of B stays in the second cache, beside the next one.
constexpr Index block_depth = 96;
constexpr Index block_width = 256;
constexpr Index block_height = 128 * tile_rows;

/// Numbers that will be needed soon: one request for each term, `step` apart.
struct Ahead {
  const double* start;
  Index step;
};

/// One tile of C = alpha a b + beta C, where a and b hold the numbers of each term together. A
/// burst of requests for memory would stall it, and inlined it would run out of registers.
template <Index rows>
[[gnu::noinline]] void multiply_tile(const double* a, const double* b, Index terms, Ahead ahead,
                                     double* C, Index stride, double alpha, double beta) {
  Packet sums[rows][tile_packets];
#pragma GCC unroll 8
  for (Index i = 0; i < rows; ++i) {
#pragma GCC unroll 8
    for (Packet& sum : sums[i]) sum = Packet{};
    __builtin_prefetch(C + i * stride + tile_columns - 1);
  }
#pragma GCC unroll 1
  for (Index k = 0; k < terms; ++k, a += tile_rows, b += tile_columns) {
    __builtin_prefetch(ahead.start + k * ahead.step, 0, 2);
#pragma GCC unroll 8
    for (Index i = 0; i < rows; ++i) {
#pragma GCC unroll 8
      for (Index v = 0; v < tile_packets; ++v) sums[i][v] += a[i] * load<Packet>(b + v * lanes);
    }
  }
#pragma GCC unroll 8
  for (Index i = 0; i < rows; ++i) {
#pragma GCC unroll 8
    for (Index v = 0; v < tile_packets; ++v) {
      double* const to = C + i * stride + v * lanes;
      Packet result = alpha * sums[i][v];
      if (beta != 0) result += beta * load<Packet>(to);
      store(to, result);
    }
  }
}

/// Copies a block of B into strips of a tile's width, the last one filled up with zeros. A spare
/// row in each strip keeps them from sharing a set of the cache.
void pack_strips(const double* B, Index stride, Index terms, Index width, double* out) {
  const Index whole = width / tile_columns * tile_columns;
  for (Index k = 0; k < terms; ++k, B += stride, out += tile_columns) {
    for (Index j = 0; j < whole; j += tile_columns) {
#pragma GCC unroll 8
      for (Index v = 0; v < tile_columns; v += lanes)
        store(out + j * (terms + 1) + v, load<Packet>(B + j + v));
    }
    for (Index j = 0; j < tile_columns && whole < width; ++j)
      out[whole * (terms + 1) + j] = whole + j < width ? B[whole + j] : 0;
  }
}

/// A tile's rows of A, term by term. A row past the end repeats the last one.
void pack_panel(const Strided& A, Index top, Index first_term, Index terms, double* out) {
  const double* rows[tile_rows];
  for (Index i = 0; i < tile_rows; ++i)
    rows[i] = A.data + std::min(top + i, A.rows - 1) * A.row_stride;
  for (Index k = first_term; k < first_term + terms; ++k) {
    for (const double* row : rows) *out++ = row[k * A.column_stride];
  }
}

/// Adds one block of B's terms to the part of C.
void multiply_block(const Product& p, const Part& part, double* strips) {
  const Index width = part.right - part.left;
  const Index terms = part.last_term - part.first_term;
  const double beta = part.first_term == 0 ? p.beta : 1.0;
  const double* const B = p.B.data + part.left;
  pack_strips(B + part.first_term * p.B.stride, p.B.stride, terms, width, strips);

  // Each tile asks for a row of the next block of B, or else for a piece of the next rows of C.
  const Index end_of_next = std::min(part.last_term + terms, p.A.columns);
  Index next_term = part.last_term;
  const Index piece = ceil_divide(width, std::max<Index>(width / tile_columns / tile_rows, 1));
  const Index step_in_B = ceil_divide(width, terms);
  const Index step_in_C = ceil_divide(piece, terms);
  const auto ahead = [&](Index top, Index tile) -> Ahead {
    if (next_term < end_of_next) return {B + next_term++ * p.B.stride, step_in_B};
    const Index row = std::min(top + tile_rows + tile % tile_rows, part.bottom - 1);
    const Index column = part.left + std::min(tile / tile_rows * piece, width - piece);
    return {p.C.data + row * p.C.stride + column, step_in_C};
  };

  alignas(64) double panel[tile_rows * block_depth];
  for (Index top = part.top; top < part.bottom; top += tile_rows) {
    const Index height = std::min(tile_rows, part.bottom - top);
    pack_panel(p.A, top, part.first_term, terms, panel);
    constexpr decltype(&multiply_tile<1>) by_height[tile_rows] = {
        multiply_tile<1>, multiply_tile<2>, multiply_tile<3>,
        multiply_tile<4>, multiply_tile<5>, multiply_tile<6>};
    const auto tile = by_height[height - 1];
    for (Index j = 0; j < width; j += tile_columns) {
      double* const C = p.C.data + top * p.C.stride + part.left + j;
      const double* const strip = strips + j * (terms + 1);
      const Index columns = std::min(tile_columns, width - j);
      const Ahead next = ahead(top, j / tile_columns);
      if (columns == tile_columns) {
        tile(panel, strip, terms, next, C, p.C.stride, p.alpha, beta);
        continue;
      }
      alignas(64) double edge[tile_rows][tile_columns];
      tile(panel, strip, terms, next, edge[0], tile_columns, p.alpha, 0);
      for (Index i = 0; i < height; ++i) {
        double* const row = C + i * p.C.stride;
        for (Index v = 0; v < columns; ++v) row[v] = edge[i][v] + (beta == 0 ? 0 : beta * row[v]);
      }
    }
  }
}

}  // namespace

void multiply_packed(const Product& p, int threads) {
  const Index rows = p.C.rows;
  const Index columns = p.C.columns;
  const Index terms = p.A.columns;
  // With few rows, a block is no deeper than the tiles that ask for the next one are many.
  const Index tiles = ceil_divide(rows, tile_rows) * block_width / tile_columns;
  const Index depth = ceil_divide(terms, ceil_divide(terms, std::min(block_depth, tiles)));
  const Index across = ceil_divide(columns, (2 * terms <= block_depth ? 2 : 1) * block_width);
  const Index width = ceil_divide(ceil_divide(columns, across), tile_columns) * tile_columns;
  const double nanoseconds = real(rows) * real(columns) * real(terms) / 32;
  parallel_for(ceil_divide(rows, block_height) * across, threads_for(nanoseconds, threads),
               [&](Index task) {
                 const Index top = task / across * block_height;
                 const Index bottom = std::min(top + block_height, rows);
                 const Index left = task % across * width;
                 const Index right = std::min(left + width, columns);
                 Vector strips(width * (depth + 1));
                 for (Index k = 0; k < terms; k += depth) {
                   multiply_block(p, {top, bottom, left, right, k, std::min(k + depth, terms)},
                                  strips.data());
                 }
               });
}

}  // namespace natevo::detail::NATEVO_ISA
