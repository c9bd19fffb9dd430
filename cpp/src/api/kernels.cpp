#include "natevo/kernels.hpp"

#include <algorithm>
#include <cmath>

#include "api/checks.hpp"
#include "platform/memory.hpp"
#include "shared/backend.hpp"

namespace natevo {
namespace {

using detail::backend;
using detail::Index;

template <class Scalar, class Kernel>
void fill_normal(Kernel kernel, const Stream& stream, std::size_t columns, std::span<Scalar> out,
                 std::size_t first_row) {
  if (out.empty()) return;
  detail::require(columns > 0 && out.size() % columns == 0, "columns", columns,
                  "a divisor of the size of out");
  detail::require(first_row < (std::size_t{1} << 60U) / columns, "first_row", first_row,
                  "below 2^60 / columns");
  kernel(stream, static_cast<Index>(first_row), static_cast<Index>(out.size() / columns),
         static_cast<Index>(columns), out.data());
}

void check_scores(MatrixView scores) {
  if (scores.rows == 0 || scores.columns == 0) {
    detail::reject("scores has shape (", scores.rows, ", ", scores.columns,
                   "), but it must not be empty");
  }
}

void check_fitness(MatrixView scores, std::span<const double> fitness) {
  check_scores(scores);
  if (fitness.size() != scores.rows) {
    detail::reject("fitness has ", fitness.size(),
                   " entries, but it must have one for each of the ", scores.rows,
                   " rows of scores");
  }
  detail::check_finite("fitness", fitness);
}

/// A score that is not finite spreads to the result, so the scores are searched only after that.
void check_outcome(MatrixView scores, double outcome) {
  if (std::isfinite(outcome)) return;
  detail::check_finite("scores", {scores.data, scores.rows * scores.columns});
  detail::reject("the scores are too large: their products overflow");
}

}  // namespace

void standard_normal(const Stream& stream, std::size_t columns, std::span<double> out,
                     std::size_t first_row) {
  fill_normal(backend().normal64, stream, columns, out, first_row);
}

void standard_normal(const Stream& stream, std::size_t columns, std::span<float> out,
                     std::size_t first_row) {
  fill_normal(backend().normal32, stream, columns, out, first_row);
}

std::vector<double> search_gradient(MatrixView scores, std::span<const double> fitness) {
  check_fitness(scores, fitness);
  std::vector<double> gradient(scores.columns);
  backend().search_gradient(scores.data, std::ssize(fitness), std::ssize(gradient), fitness.data(),
                            gradient.data());
  for (const double entry : gradient) check_outcome(scores, entry);
  return gradient;
}

Matrix fisher_matrix(MatrixView scores) {
  check_scores(scores);
  detail::check_size("the Fisher matrix", scores.columns, scores.columns);
  Matrix fisher;
  fisher.rows = fisher.columns = scores.columns;
  fisher.data.reserve(fisher.rows * fisher.rows);
  detail::prefer_huge_pages(fisher.data.data(), fisher.data.capacity() * sizeof(double));
  fisher.data.resize(fisher.rows * fisher.rows);
  backend().fisher_matrix(scores.data, static_cast<Index>(scores.rows),
                          static_cast<Index>(scores.columns), fisher.data.data());
  for (std::size_t i = 0; i < fisher.rows; ++i) check_outcome(scores, fisher[i][i]);
  return fisher;
}

std::vector<double> natural_gradient(MatrixView scores, std::span<const double> fitness,
                                     double damping) {
  check_fitness(scores, fitness);
  detail::require(std::isfinite(damping) && damping >= 0, "damping", damping,
                  "finite and not negative");
  std::vector<double> step(scores.columns);
  if (!backend().natural_gradient(scores.data, std::ssize(fitness), std::ssize(step),
                                  fitness.data(), damping, step.data())) {
    detail::check_finite("scores", {scores.data, scores.rows * scores.columns});
    detail::reject("the Fisher matrix of ", scores.rows, " samples and ", scores.columns,
                   " parameters is singular with damping = ", damping,
                   "; use more samples than parameters, independent columns, or more damping");
  }
  for (const double entry : step) check_outcome(scores, entry);
  return step;
}

}  // namespace natevo
