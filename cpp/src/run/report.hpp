#pragma once

#include "run/run.hpp"

namespace natevo::detail {

/// How a run stands, in the user's sign and words.
Summary summarize(const Run& run);

}  // namespace natevo::detail
