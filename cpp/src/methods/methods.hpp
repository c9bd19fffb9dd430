// The methods that this build offers: one line here and one file for each.
#pragma once

#include "kernels/eigen.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail::NATEVO_ISA {

Plan plan(const SearchGradient& settings, Index d);
Plan plan(const NES& settings, Index d);
Plan plan(const ENES& settings, Index d);
Plan plan(const XNES& settings, Index d);
Plan plan(const FMNES& settings, Index d);
Plan plan(const ArchiveNES& settings, Index d);
Plan plan(const SNES& settings, Index d);
Plan plan(const R1NES& settings, Index d);
Plan plan(const CRFMNES& settings, Index d);
Plan plan(const LMNES& settings, Index d);
Plan plan(const PGPE& settings, Index d);
Plan plan(const OpenAIES& settings, Index d);

/// For Plan::create.
template <class Built, class Chosen>
Strategy* create(const Settings& settings, const Setup& setup) {
  return new Built(*std::get_if<Chosen>(&settings), setup);
}

/// For Plan::create, in the float type that the setup asks for.
template <template <class> class Built, class Chosen>
Strategy* create(const Settings& settings, const Setup& setup) {
  return setup.single_precision ? create<Built<float>, Chosen>(settings, setup)
                                : create<Built<double>, Chosen>(settings, setup);
}

}  // namespace natevo::detail::NATEVO_ISA
