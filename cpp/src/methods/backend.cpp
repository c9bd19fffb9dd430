// The one symbol through which the rest of the library reaches this instruction set's build.
#include "shared/backend.hpp"

#include "kernels/box.hpp"
#include "kernels/cholesky.hpp"
#include "kernels/fisher.hpp"
#include "kernels/fit_covariance.hpp"
#include "kernels/gaussian.hpp"
#include "kernels/normal.hpp"
#include "kernels/rank.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class... Concrete>
Plan plan_any(const std::variant<Auto, Concrete...>& settings, Index d) {
  Plan found;
  ((std::holds_alternative<Concrete>(settings) &&
    (found = plan(*std::get_if<Concrete>(&settings), d), true)),
   ...);
  return found;
}

}  // namespace

extern const Backend table;
constexpr Backend table{
#if EIGEN_MAJOR_VERSION >= 5  // Eigen 5 moved to semantic versions.
    .eigen_version = {EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION},
#else
    .eigen_version = {EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION},
#endif
    .plan = plan_any,
    .normal64 = normal_rows<double>,
    .normal32 = normal_rows<float>,
    .fold64 = fold<double>,
    .fold32 = fold<float>,
    .rank_few = rank_few,
    .search_gradient = search_gradient,
    .fisher_matrix = fisher_matrix,
    .natural_gradient = natural_gradient,
    .solve = solve,
    .fit_covariance = fit_covariance,
    .gaussian_factor = gaussian_factor,
    .gaussian_points = gaussian_points,
    .gaussian_scores = gaussian_scores,
    .gaussian_log_pdf = gaussian_log_pdf,
};

}  // namespace natevo::detail::NATEVO_ISA
