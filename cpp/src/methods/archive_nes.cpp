// NES whose sampled-Fisher solve runs over an archive of recent evaluations. Each generation takes
// a rank step, then a step on the fitted model, as long as the model has earned trust.
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "kernels/exponential.hpp"
#include "kernels/normal.hpp"
#include "kernels/spectrum.hpp"
#include "methods/archive/archive.hpp"
#include "methods/archive/model.hpp"
#include "methods/archive/rank_step.hpp"
#include "methods/archive/trust_region.hpp"
#include "methods/base/dense_strategy.hpp"
#include "methods/methods.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

Index archive_capacity(Index d, Index lambda) {
  const Index p = (d + 1) * (d + 2) / 2;
  return std::min(std::max({3 * p / 2, 3 * lambda / 2, Index{15}}), std::max<Index>(350, 3 * d));
}

class ArchiveNes final : public DenseStrategy {
 public:
  ArchiveNes(const ArchiveNES& settings, const Setup& setup)
      : DenseStrategy(setup, false),
        chi(expected_length(d)),
        rank_step(d, lambda),
        archive(d, settings.model ? archive_capacity(d, lambda) : 0),
        newton(Array<double>::Zero(d)) {}

  void prepare(std::uint64_t generation) override {
    normal_rows({seed, generation, samples_channel}, 0, lambda, d, Z.data());
    orthogonalise();
    multiply(Y, Z, Bt, 1, 0, threads);
    if (has_newton) Y.row(0) = newton / (sigma * scale);
  }

  bool update(const Ranking& ranking) override {
    const bool won =
        has_newton && ranking.order[0] == 0 && (archive.values().array() > ranking.values[0]).all();
    if (archive.capacity() > 0) remember(ranking);
    double length = 0;
    if (has_newton) {
      Z.row(0) = Y.row(0) * inverse_shape();
      length = Z.row(0).norm() / chi;
      Z.row(0) /= std::max(1.0, length * chi / (chi + 1));
    }
    rank_step.compute(Z, ranking);
    move_mean(won ? Vector(Y.row(0)) : Vector(Bt.transpose() * rank_step.delta));
    sigma *= std::exp(rank_step.log_size);
    work.resize(lambda + 1, d);
    multiply(work, rank_step.V, Bt, 1, 0, threads);
    exponential.apply(Bt, rank_step.V, work, rank_step.w, rank_step.shift, threads);

    const bool fitted = fit();
    if (has_newton && !won) radius = std::max(std::min(radius, 3.0) / 2, 0.5);
    if (won && length > 0.9 * radius) {
      radius = std::min(2 * radius, fitted && model.tau >= 0.99 ? 1e3 : 3.0);
    }
    has_newton = fitted;
    if (fitted) follow_model(won ? std::clamp(length, 0.1, 1.0) : 1.0);
    return true;
  }

  Memory memory() override { return archive.memory(); }

  void visit(StateVisitor& visitor) override {
    DenseStrategy::visit(visitor);
    rank_step.visit(visitor);
    archive.visit(visitor);
    visitor("has_newton_point", has_newton);
    visitor("newton_step", newton.data(), d);
    visitor("radius", radius);
  }

 private:
  /// Makes the draws orthogonal in blocks of d. Each keeps its length, so it is still normal.
  void orthogonalise() {
    for (Index i = 0; i < lambda; ++i) {
      const double zz = Z.row(i).squaredNorm();
      for (Index k = i - i % d; k < i; ++k) {
        Z.row(i) -= Z.row(i).dot(Z.row(k)) / Z.row(k).squaredNorm() * Z.row(k);
      }
      Z.row(i) *= std::sqrt(zz / Z.row(i).squaredNorm());
    }
  }

  Matrix inverse_shape() const { return Bt.inverse(); }

  void remember(const Ranking& ranking) {
    const Index count = std::min(ranking.finite, archive.capacity());
    const Index first = archive.extend(count);
    for (Index i = lambda - 1, at = first + count; at > first; --i) {
      if (ranking.values[i] == HUGE_VAL) continue;
      VectorMap(archive.point(--at), d) = m + sigma * scale * Y.row(i).transpose().array();
      archive.value(at) = ranking.values[i];
    }
  }

  bool fit() {
    const Index n = archive.size();
    if (n < d + 2) return false;
    work = (archive.points().array().rowwise() - m.transpose()).rowwise() /
           (sigma * scale).transpose();
    Matrix points(n, d);
    multiply(points, work, inverse_shape());
    return model.fit(points, {archive.values().data(), n}, Bt,
                     std::min(n, std::max<Index>(15, lambda)));
  }

  /// Moves the distribution as far as the model is trusted, and places the next Newton point.
  void follow_model(double shrink) {
    const double trust = std::clamp((model.tau - 0.5) / 0.4, 0.0, 1.0);
    Vector h;
    Matrix axes;
    symmetric_spectrum(model.H, h, axes);
    Vector g = axes * model.g;
    const Vector step = trust * trust_region_step(g, h, chi);
    move_mean(Bt.transpose() * (axes.transpose() * step));
    g += h.cwiseProduct(step);

    Array<double> logs = (h.array().abs() + 1e-300).log();
    logs = (logs - logs.mean()).min(std::log(30.0)).max(-std::log(30.0));
    const double share = std::min(1.0, real(2 * archive.size()) / real((d + 1) * (d + 2)));
    const Array<double> stretch = (-trust / 4 * square(share) * (logs - logs.mean())).exp();
    const double size = std::pow(shrink, trust / 2);
    if (trust > 0) {
      Matrix T(d, d);
      work = stretch.matrix().asDiagonal() * axes;
      multiply(T, axes.transpose(), work, 1, 0, threads);
      work = Bt;
      multiply(Bt, T, work, 1, 0, threads);
      sigma *= size;
      g.array() *= size * stretch;
      h.array() *= (size * stretch).square();
    }
    const Vector z = axes.transpose() * trust_region_step(g, h, radius * chi);
    newton = sigma * scale * (Bt.transpose() * z).array();
  }

  double chi;
  RankStep rank_step;
  Archive archive;
  /// The first sample is the model's minimiser, at m + newton, within `radius` typical lengths.
  bool has_newton = false;
  Array<double> newton;
  double radius = 2;

  ArchiveModel model;
  ExponentialStep exponential;
  Matrix work;
};

}  // namespace

Plan plan(const ArchiveNES& /*settings*/, Index d) {
  return {.create = create<ArchiveNes, ArchiveNES>,
          .footprint = [](double n, double lambda) { return 40 * n * n + 5 * lambda * n + 1e6; },
          .popsize = default_popsize(d)};
}

}  // namespace natevo::detail::NATEVO_ISA
