#pragma once

#include "kernels/eigen.hpp"
#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The step of a covariance factor in exponential coordinates. It keeps its work space.
class ExponentialStep {
 public:
  /// Bt = exp(shift) expm(Z' diag(w) Z) Bt, given Y = Z Bt. With fewer rows than columns in Z it
  /// takes the exact low-rank form, which costs O(n d^2) in place of O(d^3).
  void apply(Matrix& Bt, const Matrix& Z, const Matrix& Y, const Vector& w, double shift,
             int threads);

 private:
  /// phi_ = (expm(X_) - I) / X_, which is defined for a singular X_ too.
  void compute_phi(int threads);

  Matrix X_, X2_, X3_, phi_, next_, weighted_, product_;
};

}  // namespace natevo::detail::NATEVO_ISA
