#include "kernels/exponential.hpp"

#include <cmath>

namespace natevo::detail::NATEVO_ISA {
namespace {

/// 1 / (k + 1)!, the coefficients of phi.
constexpr double phi_terms[] = {1.0,
                                1.0 / 2,
                                1.0 / 6,
                                1.0 / 24,
                                1.0 / 120,
                                1.0 / 720,
                                1.0 / 5040,
                                1.0 / 40320,
                                1.0 / 362880,
                                1.0 / 3628800,
                                1.0 / 39916800,
                                1.0 / 479001600,
                                1.0 / 6227020800,
                                1.0 / 87178291200,
                                1.0 / 1307674368000};
/// The largest norm for which 3, 6, 9, 12 and 15 terms are exact to rounding.
constexpr double phi_reach[] = {1e-5, 9e-3, 0.09, 0.3, 0.66};
constexpr Index most_triples = 5;

}  // namespace

void ExponentialStep::compute_phi(int threads) {
  const Index n = X_.rows();
  for (Matrix* matrix : {&X2_, &X3_, &phi_, &next_}) matrix->resize(n, n);
  double norm = X_.norm();
  int halvings = 0;
  // The limit ends the loop for a norm that is not finite; the survey then finds the damage.
  for (; norm > phi_reach[most_triples - 1] && halvings < 64; ++halvings) norm /= 2;
  if (halvings > 0) X_ *= std::ldexp(1.0, -halvings);
  Index triples = 1;
  while (triples < most_triples && norm > phi_reach[triples - 1]) ++triples;

  // Horner's rule in X^3, three terms at a time (Paterson and Stockmeyer).
  multiply(X2_, X_, X_, 1, 0, threads);
  if (triples > 1) multiply(X3_, X2_, X_, 1, 0, threads);
  for (Index k = triples - 1; k >= 0; --k) {
    next_ = phi_terms[3 * k + 1] * X_ + phi_terms[3 * k + 2] * X2_;
    next_.diagonal().array() += phi_terms[3 * k];
    if (k < triples - 1) multiply(next_, X3_, phi_, 1, 1, threads);
    phi_.swap(next_);
  }
  // phi(2X) = phi(X) + phi(X) X phi(X) / 2.
  for (; halvings > 0; --halvings) {
    multiply(X2_, X_, phi_, 1, 0, threads);
    next_ = phi_;
    multiply(next_, phi_, X2_, 0.5, 1, threads);
    phi_.swap(next_);
    X_ *= 2;
  }
}

void ExponentialStep::apply(Matrix& Bt, const Matrix& Z, const Matrix& Y, const Vector& w,
                            double shift, int threads) {
  const Index n = Z.rows();
  const Index d = Z.cols();
  const double factor = std::exp(shift);
  if (n < d) {
    // expm(Z'WZ) = I + Z' phi(WZZ') W Z.
    X_.resize(n, n);
    if (d < 8 * n) {
      weighted_ = Z.transpose();
      multiply(X_, Z, weighted_, 1, 0, threads);
    } else {
      multiply_transposed(X_, Z, Z);
    }
    X_ = w.asDiagonal() * X_;
    compute_phi(threads);
    phi_ = phi_ * w.asDiagonal();
    product_.resize(n, d);
    multiply(product_, phi_, Y, 1, 0, threads);
    multiply(Bt, Z.transpose(), product_, factor, factor, threads);
    return;
  }
  weighted_ = w.asDiagonal() * Z;
  X_.resize(d, d);
  multiply_upper(X_, Z.transpose(), weighted_, 1, 0, threads);
  X_.triangularView<Eigen::StrictlyLower>() = X_.transpose();
  product_.resize(d, d);
  multiply(product_, X_, Bt, 1, 0, threads);
  compute_phi(threads);
  multiply(Bt, phi_, product_, factor, factor, threads);
}

}  // namespace natevo::detail::NATEVO_ISA
