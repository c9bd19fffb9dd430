#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "natevo/matrix.hpp"

namespace natevo {

/// A family of search distributions. Subclass it to run "nes" or "search-gradient" on your own.
/// Every real parameter vector should be valid: store logarithms of scales, logits of weights.
class Distribution {
 public:
  virtual ~Distribution() = default;

  virtual std::unique_ptr<Distribution> clone() const = 0;
  virtual std::vector<double> parameters() const = 0;
  virtual void set_parameters(std::span<const double> parameters) = 0;
  /// `count` points, one per row, that depend on nothing but the parameters and `seed`.
  virtual Matrix sample(std::size_t count, std::uint64_t seed) const = 0;
  /// For each point, the gradient of its log density with respect to the parameters.
  virtual Matrix score(MatrixView points) const = 0;
};

/// The multivariate normal. Its parameters are the mean, then the rows of the lower Cholesky
/// factor of the covariance.
class Gaussian final : public Distribution {
 public:
  Gaussian(std::span<const double> mean, MatrixView covariance);

  std::unique_ptr<Distribution> clone() const override;
  std::vector<double> parameters() const override;
  void set_parameters(std::span<const double> parameters) override;
  Matrix sample(std::size_t count, std::uint64_t seed) const override;
  Matrix score(MatrixView points) const override;

  /// The same scores, in memory of the caller's.
  void score(MatrixView points, std::span<double> out) const;
  std::vector<double> log_pdf(MatrixView points) const;
  const std::vector<double>& mean() const { return mean_; }
  Matrix covariance() const;

 private:
  std::vector<double> mean_;
  Matrix factor_;
};

}  // namespace natevo
