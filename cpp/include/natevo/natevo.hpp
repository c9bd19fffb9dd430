// The whole public C++ interface. It holds standard types only, so an application may use any
// Eigen version and any compiler flags.
#pragma once

#include "natevo/build_info.hpp"    // IWYU pragma: export
#include "natevo/distribution.hpp"  // IWYU pragma: export
#include "natevo/kernels.hpp"       // IWYU pragma: export
#include "natevo/minimize.hpp"      // IWYU pragma: export
#include "natevo/optimizer.hpp"     // IWYU pragma: export
#include "natevo/pareto.hpp"        // IWYU pragma: export
