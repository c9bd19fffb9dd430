#include "methods/distribution/fisher_memory.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// For each parameter, about the share of the samples that feel it: 0.64 for normal scores, and
/// near 0 if one score outweighs the rest. Differences take out a part that all samples have.
std::vector<double> felt_shares(const Matrix& S) {
  std::vector<double> shares(S.columns);
  std::vector<double> squares(S.columns);
  for (std::size_t k = 1; k < S.rows; ++k) {
    for (std::size_t i = 0; i < S.columns; ++i) {
      const double difference = std::abs(S[k][i] - S[k - 1][i]);
      shares[i] += difference;
      squares[i] += difference * difference;
    }
  }
  for (std::size_t i = 0; i < S.columns; ++i)
    shares[i] *= squares[i] > 0 ? shares[i] / squares[i] / static_cast<double>(S.rows) : 0;
  return shares;
}

}  // namespace

void FisherMemory::steady(Matrix& F, const Matrix& S) {
  constexpr double ample_share = 0.4;
  constexpr double full_rate = 0.4;
  constexpr double weight = 0.2;
  const std::vector<double> shares = felt_shares(S);
  // A factor for the row and one for the column, so that the average stays positive semidefinite.
  std::vector<double> keep(F.rows);
  std::vector<double> take(F.rows);
  for (std::size_t i = 0; i < F.rows; ++i) {
    const double felt = std::min(shares[i] / ample_share, 1.0);
    const double rate = average_[i][i] > 0 ? full_rate * felt * felt : 1;
    keep[i] = std::sqrt(1 - rate);
    take[i] = std::sqrt(rate);
  }
  for (std::size_t i = 0; i < F.rows; ++i) {
    for (std::size_t j = 0; j < F.rows; ++j) {
      average_[i][j] = keep[i] * keep[j] * average_[i][j] + take[i] * take[j] * F[i][j];
      F[i][j] += weight * (average_[i][j] - F[i][j]);
    }
    // A redundant or unused parameter must not make the matrix singular.
    F[i][i] = F[i][i] > 0 ? F[i][i] * (1 + 1e-10) : 1.0;
  }
}

void FisherMemory::visit(StateVisitor& visitor) {
  visit_fixed(visitor, "average_fisher", average_.data);
}

}  // namespace natevo::detail
