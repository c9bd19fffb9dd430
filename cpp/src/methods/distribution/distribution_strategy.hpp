#pragma once

#include <memory>
#include <vector>

#include "methods/distribution/fisher_memory.hpp"
#include "natevo/distribution.hpp"
#include "shared/sampled.hpp"
#include "shared/strategy.hpp"

namespace natevo::detail {

Plan distribution_plan(const Method& method, const Distribution& distribution);

/// "nes" and "search-gradient" on a user's own distribution: the four steps on its scores.
class DistributionStrategy final : public Strategy {
 public:
  DistributionStrategy(const Settings& settings, const Setup& setup);

  void prepare(std::uint64_t generation) override;
  void sample(Index first, Index count, void* out) override;
  bool update(const Ranking& ranking) override;
  Spread survey() override;
  /// The moments are those of a sample, since a distribution need not know its own.
  void mean(Index first, Index count, double* out) const override;
  void deviations(Index first, Index count, double* out) const override;
  /// Does nothing: there is no telling which parameters set the spread.
  void stretch(Index /*first*/, Index /*count*/, double /*factor*/) override {}
  void visit(StateVisitor& visitor) override;

  const Distribution* distribution() const override { return distribution_.get(); }

 private:
  Matrix draw(Index count, std::uint64_t generation, std::uint64_t purpose) const;
  /// Samples of the present distribution that need no evaluation. The moments and the next metric
  /// share them, which saves a call of the user's code.
  MatrixView free_points(Index count);
  Matrix scores(MatrixView points) const;
  Index metric_samples() const { return 4 * P_ + 32; }
  /// An estimate of the true Fisher matrix.
  Matrix metric();
  bool natural_step(const NES& settings, const Ranking& ranking, Matrix& S,
                    std::vector<double>& step);
  void plain_step(const SearchGradient& settings, const Ranking& ranking, const Matrix& S,
                  std::vector<double>& step);

  Settings settings_;
  std::unique_ptr<Distribution> distribution_;
  Index d_, lambda_, P_;
  std::uint64_t seed_, generation_;
  std::vector<double> by_rank_, a_;
  Matrix points_, free_points_;
  /// The generation that seeds the free points.
  Index surveyed_ = 0;
  /// Kept until the next generation's are made. Freeing both at once makes the allocator return
  /// their memory to the system, and taking it back costs a third of a generation.
  Matrix scores_, free_scores_;
  std::vector<double> mean_, deviations_, resolution_;
  FisherMemory fisher_memory_;
};

}  // namespace natevo::detail
