#include "methods/archive/elimination.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {

bool eliminate(Matrix& M, Index first, Index last, Index width) {
  constexpr Index panel = 6;
  for (Index top = first; top < last; top += panel) {
    const Index height = std::min(panel, last - top);
    const Index rest = width - top;
    multiply(M.block(top, top, height, rest), M.block(0, top, top, height).transpose(),
             M.block(0, top, top, rest), -1, 1);
    for (Index i = top; i < top + height; ++i) {
      auto row = M.row(i).segment(i, width - i);
      for (Index k = top; k < i; ++k) row -= M(k, i) * M.row(k).segment(i, width - i);
      if (!(row[0] > 0)) return false;
      row *= 1 / std::sqrt(row[0]);
    }
  }
  return true;
}

void back_substitute(const Matrix& M, Vector& x) {
  for (Index i = x.size() - 1; i >= 0; --i) {
    const Index rest = x.size() - 1 - i;
    x[i] = (x[i] - M.row(i).segment(i + 1, rest).dot(x.tail(rest))) / M(i, i);
  }
}

}  // namespace natevo::detail::NATEVO_ISA
