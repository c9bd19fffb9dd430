#pragma once

#include "natevo/kernels.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

/// All that one instruction set's build offers, over pointers and sizes. Matrices are row-major.
struct Backend {
  int eigen_version[3];

  Plan (*plan)(const Settings&, Index dimension);

  /// Rows first..first + count of the stream.
  void (*normal64)(const Stream&, Index first, Index count, Index columns, double* out);
  void (*normal32)(const Stream&, Index first, Index count, Index columns, float* out);

  /// Coordinates first..first + count, in place.
  void (*fold64)(const Box<double>&, Index first, Index count, double* values);
  void (*fold32)(const Box<float>&, Index first, Index count, float* values);

  /// Writes the samples, best first; or returns true if any values are equal. For small counts.
  bool (*rank_few)(const double* values, Index count, std::int32_t* order);

  void (*search_gradient)(const double* scores, Index n, Index p, const double* fitness,
                          double* out);
  void (*fisher_matrix)(const double* scores, Index n, Index p, double* out);
  /// The next two return false if the matrix is singular.
  bool (*natural_gradient)(const double* scores, Index n, Index p, const double* fitness,
                           double damping, double* out);
  /// Overwrites the matrix, and the vector with the solution.
  bool (*solve)(double* matrix, Index p, double* vector);
  /// See kernels/fit_covariance.hpp.
  Index (*fit_covariance)(const double* Jt, const double* At, Index p, Index residuals,
                          Index constraints, double* out);

  /// Replaces a covariance by R, the transpose of its Cholesky factor; false unless it is positive
  /// definite.
  bool (*gaussian_factor)(double* matrix, Index d);
  /// Maps standard normal rows to mean + R'z, in place.
  void (*gaussian_points)(const double* mean, const double* factor, Index d, Index n, double* rows);
  void (*gaussian_scores)(const double* mean, const double* factor, Index d, const double* points,
                          Index n, double* out);
  void (*gaussian_log_pdf)(const double* mean, const double* factor, Index d, const double* points,
                           Index n, double* out);
};

/// The build for this CPU.
const Backend& backend();

}  // namespace natevo::detail
