#include "kernels/moments.hpp"

#include <algorithm>

#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {

void FourthMoments::accumulate(const Matrix& Z, Index first, Index count) {
  const Index d = Z.cols();
  const Index all = monomials_.rows();
  samples_.topLeftCorner(d, count) = Z.middleRows(first, count).transpose();
  samples_.row(d).head(count).setOnes();
  samples_.rightCols(samples_.cols() - count).setZero();
  for (Index a = 0, row = 0; a <= d; ++a) {
    for (Index b = a; b <= d; ++b)
      monomials_.row(row++) = samples_.row(a).cwiseProduct(samples_.row(b));
  }
  for (Index b = 0; b <= d; ++b) {
    for (Index a = 0; a <= b; ++a) leading_.row(a) = monomials_.row(position(d, a, b));
    const Index from = position(d, b, b);
    MatrixMap block(sums_.data() + row_start_(0, b) + from, b + 1, all - from);
    multiply_transposed(block, leading_.topRows(b + 1), monomials_.bottomRows(all - from),
                        1 / real(Z.rows()), first == 0 ? 0 : 1);
  }
}

void FourthMoments::compute(const Matrix& Z, Matrix& F, Vector& mean) {
  const Index d = Z.cols();
  const Index p = position(d, d, d);
  // Equal chunks of whole cache lines, short enough for their monomials to stay in the cache.
  const Index chunk = ceil_divide(ceil_divide(Z.rows(), ceil_divide(Z.rows(), 200)), 8) * 8;
  samples_.resize(d + 1, chunk);
  leading_.resize(d + 1, chunk);
  monomials_.resize(p + 1, chunk);
  row_start_.resize(d + 1, d + 1);
  Index total = 0;
  for (Index b = 0; b <= d; ++b) {
    const Index from = position(d, b, b);
    for (Index a = 0; a <= b; ++a, total += p + 1 - from) row_start_(a, b) = total - from;
  }
  sums_.resize(total);

  for (Index first = 0; first < Z.rows(); first += chunk) {
    accumulate(Z, first, std::min(chunk, Z.rows() - first));
  }

  F.resize(p, p);
  mean.resize(p);
  const auto moment = [&](Index a, Index b, Index c, Index e) {
    return sums_.data() + row_start_(a, b) + position(d, c, e);
  };
  for (Index a = 0, row = 0; a < d; ++a) {
    for (Index b = a; b <= d; ++b, ++row) {
      mean[row] = *moment(a, b, d, d);
      // The columns (c, e) from (a, b) on. Once c >= b they are a stored row as it stands.
      double* out = &F(row, row);
      for (Index c = a; c < b; ++c) {
        for (Index e = c == a ? b : c; e < b; ++e) *out++ = *moment(a, c, e, b);
        const double* rest = moment(a, c, b, b);
        for (Index e = b; e <= d; ++e) *out++ = *rest++;
      }
      const Index from = position(d, b, b);
      VectorMap(out, p - from) = ConstVectorMap(moment(a, b, b, b), p - from);
    }
  }
}

}  // namespace natevo::detail::NATEVO_ISA
