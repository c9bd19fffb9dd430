#pragma once

#include "run/space.hpp"

namespace natevo::detail {

/// Widens each integer coordinate that has become so narrow that its samples would all round to one
/// value, after which it could never move again.
void keep_integer_margins(Strategy& strategy, const Space& space, const Problem& problem,
                          Index popsize);

}  // namespace natevo::detail
