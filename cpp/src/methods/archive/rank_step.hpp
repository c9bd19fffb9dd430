#pragma once

#include "kernels/eigen.hpp"
#include "shared/ranking.hpp"
#include "shared/state.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The step that uses ranks alone: xNES with the evolution paths, the negative weights and nearly
/// the rates of CMA-ES (Hansen, 2016). All of it is in the coordinates z of the current
/// distribution.
class RankStep {
 public:
  RankStep(Index dimension, Index popsize);

  /// Takes the samples, one per row of Z, and sets the public members.
  void compute(const Matrix& Z, const Ranking& ranking);
  /// About the share of the shape that is learnt anew in each generation.
  double shape_rate() const { return c_1 + c_mu; }
  void visit(StateVisitor& visitor);

  /// The step of the mean, and the logarithm of the factor for sigma.
  Vector delta;
  double log_size = 0;
  /// The shape is multiplied by expm(V' diag(w) V + shift I), whose determinant is 1.
  Matrix V;
  Vector w;
  double shift = 0;

 private:
  Index d, lambda;
  /// The positive and the negative weights, by rank and by sample.
  Vector good, bad, u, v;
  double mu, c_1, c_mu, c_s, c_c, d_s;

  Vector p_s, p_c;
  /// The variance that p_s would have by now under random selection.
  double p_s_variance = 0;
};

}  // namespace natevo::detail::NATEVO_ISA
