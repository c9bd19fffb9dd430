// The steps of a generation, for use on their own. `scores` has one row per sample.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "natevo/matrix.hpp"

namespace natevo {

/// Names an endless table of standard normal numbers. An optimiser draws generation g of its
/// samples from {seed, g, 0}.
struct Stream {
  std::uint64_t seed = 0;
  std::uint64_t generation = 0;
  std::uint64_t channel = 0;
};

/// Fills `out` with whole rows of `columns` numbers, from row `first_row` of the stream.
void standard_normal(const Stream& stream, std::size_t columns, std::span<double> out,
                     std::size_t first_row = 0);
void standard_normal(const Stream& stream, std::size_t columns, std::span<float> out,
                     std::size_t first_row = 0);

/// S'f / n.
std::vector<double> search_gradient(MatrixView scores, std::span<const double> fitness);

/// S'S / n.
Matrix fisher_matrix(MatrixView scores);

/// (F + damping I)^-1 S'f / n, from the smaller of the primal and the dual system.
/// Throws std::invalid_argument if that matrix is singular.
std::vector<double> natural_gradient(MatrixView scores, std::span<const double> fitness,
                                     double damping = 0.0);

}  // namespace natevo
