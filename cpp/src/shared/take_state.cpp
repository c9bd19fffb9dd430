#include "shared/snapshot.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

// No field of a method has a size that depends on the population, so its one list of state serves.
void Strategy::take_state(Strategy& other) { Snapshot(other).give_to(*this); }

}  // namespace natevo::detail
