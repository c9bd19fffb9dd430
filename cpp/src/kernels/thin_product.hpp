// Products with a short side, such as a population of ten or twenty. Eigen first copies both
// operands into packed panels, and here the copy is a large part of the work.
// bench/native/kernels.cpp times both ways, and these kernels take the kinds of shape where they
// are about 1.25 times as fast or more.
#pragma once

#include <algorithm>

#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The doubles in a vector register.
#ifdef __AVX512F__
constexpr Index lanes = 8;
#elif defined(__AVX__)
constexpr Index lanes = 4;
#elif defined(__GNUC__) || defined(__clang__)
constexpr Index lanes = 2;
#else
constexpr Index lanes = 1;  // MSVC has no vector extension.
#endif

/// C = alpha A B + beta C. With `upper_only`, entries below the diagonal end up undefined.
struct Product {
  Rows<double> C;
  Strided A;
  Rows<const double> B;
  double alpha = 1, beta = 0;
  bool upper_only = false;
};

inline bool is_thin(const Product& p) {
  const Index rows = p.C.rows;
  const Index columns = p.C.columns;
  const Index terms = p.A.columns;
  if (rows <= 18 || (p.upper_only && std::min(rows, terms) <= 40 && rows <= 256)) return true;
  // The wider the registers, the more the copy counts.
  if (lanes < 8) return false;
  const bool narrow = columns <= 64 && std::max(rows, terms) >= 4 * columns;
  return rows <= 24 || narrow;
}

/// Right for any shape.
void multiply_thin(const Product& p, int threads = 1);

/// One side is short, and the matrix of the other two is too large for the cache.
inline bool suits_packing(const Product& p) {
  const Index short_side = std::min(p.C.rows, p.A.columns);
  const Index long_side = std::max(p.C.rows, p.A.columns);
  return !p.upper_only && short_side > 0 && short_side <= 48 && p.C.columns >= 256 &&
         long_side >= 256 && long_side * p.C.columns >= Index{1} << 21U;
}

/// Right for any shape that is not empty. It ignores `upper_only`.
void multiply_packed(const Product& p, int threads = 1);

constexpr bool suits_dots(Index rows, Index terms) {
  return rows <= 32 && terms >= std::max(4 * rows, lanes) && terms <= 256;
}

/// C = alpha A B' + beta C, where A and B have at least `lanes` columns.
void multiply_by_dots(Rows<double> C, Rows<const double> A, Rows<const double> B, double alpha = 1,
                      double beta = 0);

}  // namespace natevo::detail::NATEVO_ISA
