#include <algorithm>

#include "api/checks.hpp"
#include "natevo/distribution.hpp"
#include "natevo/kernels.hpp"
#include "shared/backend.hpp"

// `factor_` holds the transpose of the Cholesky factor, as the kernels want it.

namespace natevo {
namespace {

using detail::backend;
using detail::Index;

std::size_t parameter_count(std::size_t d) { return d + d * (d + 1) / 2; }

void check_points(MatrixView points, std::size_t d) {
  detail::require(points.columns == d, "the number of columns of the points", points.columns,
                  detail::text(d, ", the size of the mean"));
  detail::check_finite("the points", {points.data, points.rows * d});
}

}  // namespace

Gaussian::Gaussian(std::span<const double> mean, MatrixView covariance)
    : mean_(mean.begin(), mean.end()) {
  const std::size_t d = mean.size();
  if (d == 0) detail::reject("mean is empty, but it must have at least one entry");
  if (covariance.rows != d || covariance.columns != d) {
    detail::reject("cov has shape (", covariance.rows, ", ", covariance.columns,
                   "), but it must have shape (", d, ", ", d, ") to match the mean");
  }
  detail::check_finite("mean", mean);
  detail::check_finite("cov", {covariance.data, d * d});
  factor_ = Matrix(d, d);
  for (std::size_t i = 0; i < d; ++i) {
    for (std::size_t j = i; j < d; ++j) {
      const double size =
          std::sqrt(std::abs(covariance[i][i])) * std::sqrt(std::abs(covariance[j][j]));
      if (std::abs(covariance[i][j] - covariance[j][i]) > 1e-6 * size) {
        detail::reject("cov[", i, ", ", j, "] is ", covariance[i][j], " and cov[", j, ", ", i,
                       "] is ", covariance[j][i], ", but cov must be symmetric");
      }
      factor_[i][j] = (covariance[i][j] + covariance[j][i]) / 2;
    }
  }
  if (!backend().gaussian_factor(factor_.data.data(), std::ssize(mean_))) {
    detail::reject(
        "cov is singular or has a negative eigenvalue, but it must be positive definite");
  }
}

std::unique_ptr<Distribution> Gaussian::clone() const { return std::make_unique<Gaussian>(*this); }

std::vector<double> Gaussian::parameters() const {
  std::vector<double> found = mean_;
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) found.push_back(factor_[j][i]);
  }
  return found;
}

void Gaussian::set_parameters(std::span<const double> parameters) {
  const std::size_t d = mean_.size();
  detail::require(parameters.size() == parameter_count(d), "the number of parameters",
                  parameters.size(), detail::text(parameter_count(d)));
  detail::check_finite("parameters", parameters);
  Matrix factor(d, d);
  for (std::size_t i = 0, at = d; i < d; ++i) {
    for (std::size_t j = 0; j <= i; ++j) factor[j][i] = parameters[at++];
    if (factor[i][i] == 0)
      detail::reject("parameters[", at - 1,
                     "] is 0, but the diagonal of the Cholesky factor must not be");
  }
  factor_ = std::move(factor);
  std::ranges::copy(parameters.first(d), mean_.begin());
}

Matrix Gaussian::sample(std::size_t count, std::uint64_t seed) const {
  detail::check_size("a sample", count, mean_.size());
  Matrix points(count, mean_.size());
  standard_normal({.seed = seed}, mean_.size(), std::span(points.data));
  backend().gaussian_points(mean_.data(), factor_.data.data(), std::ssize(mean_),
                            static_cast<Index>(count), points.data.data());
  return points;
}

Matrix Gaussian::score(MatrixView points) const {
  detail::check_size("the scores", points.rows, parameter_count(mean_.size()));
  Matrix scores(points.rows, parameter_count(mean_.size()));
  score(points, scores.data);
  return scores;
}

void Gaussian::score(MatrixView points, std::span<double> out) const {
  check_points(points, mean_.size());
  detail::require(out.size() == points.rows * parameter_count(mean_.size()), "the size of out",
                  out.size(), "the number of points times the number of parameters");
  backend().gaussian_scores(mean_.data(), factor_.data.data(), std::ssize(mean_), points.data,
                            static_cast<Index>(points.rows), out.data());
}

std::vector<double> Gaussian::log_pdf(MatrixView points) const {
  check_points(points, mean_.size());
  std::vector<double> found(points.rows);
  backend().gaussian_log_pdf(mean_.data(), factor_.data.data(), std::ssize(mean_), points.data,
                             std::ssize(found), found.data());
  return found;
}

Matrix Gaussian::covariance() const {
  // The mean of the rows' outer products, times their number.
  Matrix found = fisher_matrix(factor_);
  for (double& entry : found.data) entry *= static_cast<double>(mean_.size());
  return found;
}

}  // namespace natevo
