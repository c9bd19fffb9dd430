#pragma once

#include "kernels/eigen.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The Gram matrix of a Gaussian's scores, without forming it entry by entry.
///
/// Append a 1 to each sample z. The scores are then, up to constants, the monomials z_a z_b for
/// a <= b, so each entry of their Gram matrix is a fourth moment z_a z_b z_c z_e. That moment does
/// not depend on the order of its indices: computing a <= b <= c <= e alone saves up to two thirds.
class FourthMoments {
 public:
  /// The monomials in lexicographic order: (0,0), (0,1), ..., (0,d), (1,1), ..., (d,d). Index d is
  /// the appended 1, so the last monomial is constant.
  static constexpr Index position(Index d, Index a, Index b) {
    return a * (d + 1) - a * (a - 1) / 2 + (b - a);
  }

  /// Takes the mean over the rows of Z. `F` gets the upper triangle for all monomials but the
  /// constant one, and `mean` their first moments.
  void compute(const Matrix& Z, Matrix& F, Vector& mean);

 private:
  void accumulate(const Matrix& Z, Index first, Index count);

  /// The samples of one chunk, one per column, and their monomials.
  Matrix samples_, monomials_, leading_;
  /// For each b, a block with a row for each a <= b and a column for each (c, e) with b <= c <= e.
  Vector sums_;
  /// Where row (a, b) of those blocks would start if it had a column for every monomial.
  Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic> row_start_;
};

}  // namespace natevo::detail::NATEVO_ISA
