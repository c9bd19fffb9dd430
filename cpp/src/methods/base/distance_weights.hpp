#pragma once

#include <cstdint>

#include "kernels/eigen.hpp"
#include "shared/ranking.hpp"

namespace natevo::detail::NATEVO_ISA {

/// The weights, rates and phases that FM-NES and CR-FM-NES take over from DX-NES-IC (Nomura, Sakai,
/// Fukushima, Ono, 2021). While the mean is on the move, long samples count for more.
class DistanceWeights {
 public:
  enum class Phase : std::uint8_t { moving, stagnating, converging };

  DistanceWeights(Index d, Index lambda);

  /// Sets u and w. `squared_norms` has |z|^2 for each mirrored pair.
  void rank(const Ranking& ranking, const Vector& squared_norms);

  Phase phase(double path_length) const;
  /// The weights of the update, by sample.
  const Vector& weights(Phase phase);
  double step_size_rate(Phase phase) const;

  /// The path of the step size becomes path_decay * p_s + path_gain * sum(u z), and that of the
  /// shape likewise.
  double path_decay, path_gain, shape_decay, shape_gain;
  double c_1;
  /// The number of feasible samples.
  double lambda_F = 0;
  /// The utilities, by sample.
  Vector u;

 private:
  double d_, lambda_, chi_, H_;
  Vector by_rank_, w_, norms_, distance_;
};

}  // namespace natevo::detail::NATEVO_ISA
