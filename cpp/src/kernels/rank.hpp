#pragma once

#include <cstdint>

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Sorts by counting, for each value, the smaller ones. That is quadratic, but it vectorises and
/// has no branch to mispredict. Returns true, with `order` unusable, if any values are equal.
bool rank_few(const double* values, Index count, std::int32_t* order);

}  // namespace natevo::detail::NATEVO_ISA
