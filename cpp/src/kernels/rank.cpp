#include "kernels/rank.hpp"

namespace natevo::detail::NATEVO_ISA {

bool rank_few(const double* values, Index count, std::int32_t* order) {
  Index total = 0;
  for (Index i = 0; i < count; ++i) {
    Index rank = 0;
    for (Index j = 0; j < count; ++j) rank += static_cast<Index>(values[j] < values[i]);
    order[rank] = static_cast<std::int32_t>(i);
    total += rank;
  }
  return total != count * (count - 1) / 2;
}

}  // namespace natevo::detail::NATEVO_ISA
