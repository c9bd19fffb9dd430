// PGPE (Sehnke et al., 2010) with ClipUp (Toklu, Liskowski, Srivastava, 2020) or Adam, and
// OpenAI-ES (Salimans et al., 2017), which is PGPE with Adam and fixed standard deviations.
#include <algorithm>
#include <cmath>

#include "methods/base/linear_strategy.hpp"
#include "methods/methods.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Scalar>
class Pgpe final : public LinearStrategy<Scalar> {
  using Base = LinearStrategy<Scalar>;
  using Base::blocks, Base::d, Base::lambda, Base::m, Base::scale;

 public:
  Pgpe(const PGPE& settings, const Setup& setup)
      : Base(setup, true),
        adam(settings.optimizer == StepRule::adam),
        absolute(settings.learning_rate || settings.max_speed),
        scaled_gradient(absolute),
        // ClipUp's recipe: the top speed is a 15th of the search radius, and the rate half that.
        v_max(settings.max_speed.value_or(
            2 * settings.learning_rate.value_or(std::sqrt(real(d)) / 30))),
        eta(settings.learning_rate.value_or(adam ? 0.2 : v_max / 2)),
        eta_s(settings.sigma_learning_rate),
        by_rank(Vector::LinSpaced(lambda, 0.5, -0.5) / real(lambda)),
        c(lambda),
        V(Array<Scalar>::Zero(d)),
        Q(Array<Scalar>::Zero(d)) {}

  Pgpe(const OpenAIES& settings, const Setup& setup)
      : Pgpe(PGPE{StepRule::adam, settings.learning_rate, {}, 0.0}, setup) {
    scaled_gradient = false;
    decay = settings.weight_decay;
  }

  bool update(const Ranking& ranking) override {
    ranking.assign(by_rank.data(), c.data());
    this->by_draw(c, odd, even);
    if (adam) {
      adam_step();
    } else {
      clipup_step();
    }
    return true;
  }

  void visit(StateVisitor& visitor) override {
    Base::visit(visitor);
    visitor("velocity", V.data(), d);
    if (!adam) return;
    visitor("second_moment", Q.data(), d);
    visitor("beta1_power", beta1_t);
    visitor("beta2_power", beta2_t);
  }

 private:
  static constexpr Scalar scalar(double value) { return static_cast<Scalar>(value); }

  /// The gradient of the mean on one block. The standard deviations take their step on the way.
  void gradient(Block b, Tile<Scalar>& g) {
    Tile<Scalar> g_s;
    this->weighted_sums(b, odd, even, g, g_s);
    if (scaled_gradient) g *= b(scale);
    if (decay > 0) g -= scalar(decay) * b(m);
    if (eta_s > 0) b(scale) *= (1 + scalar(eta_s) * g_s).max(scalar(0.8)).min(scalar(1.2));
  }

  template <class Step>
  void move(Block b, const Step& step) {
    if (absolute) {
      b(m) += step;
    } else {
      b(m) += b(scale) * step;
    }
  }

  void adam_step() {
    // Both powers are held at a floor that is too small to matter, short of slow subnormals.
    beta1_t = std::max(0.9 * beta1_t, 1e-30);
    beta2_t = std::max(0.999 * beta2_t, 1e-30);
    const Scalar rate = scalar(eta * std::sqrt(1 - beta2_t) / (1 - beta1_t));
    blocks.each(this->pass_cost(), [&](Block b) {
      Tile<Scalar> g;
      gradient(b, g);
      b(V) = scalar(0.9) * b(V) + scalar(0.1) * g;
      b(Q) = scalar(0.999) * b(Q) + scalar(0.001) * g.square();
      move(b, rate * b(V) / (b(Q).sqrt() + scalar(1e-8)));
    });
  }

  void clipup_step() {
    // Q holds the gradient. |0.9 V + k g|^2 follows from three sums, which saves a pass.
    const auto sums = blocks.sum(this->pass_cost(), [&](Block b) {
      Tile<Scalar> g;
      gradient(b, g);
      b(Q) = g;
      return totals(g.square().sum(), (g * b(V)).sum(), b(V).square().sum());
    });
    const double k = sums[0] > 0 ? eta / std::sqrt(sums[0]) : 0.0;
    const double speed2 = k * k * sums[0] + 1.8 * k * sums[1] + 0.81 * sums[2];
    const double clip = speed2 > square(v_max) ? v_max / std::sqrt(speed2) : 1.0;
    blocks.each(1, [&](Block b) {
      b(V) = scalar(0.9 * clip) * b(V) + scalar(k * clip) * b(Q);
      move(b, b(V));
    });
  }

  bool adam;
  /// Steps are in the units of x, as published, not in standard deviations.
  bool absolute;
  bool scaled_gradient;
  double v_max, eta, eta_s;
  double decay = 0;
  Vector by_rank, c, odd, even;
  Array<Scalar> V, Q;
  double beta1_t = 1, beta2_t = 1;
};

Plan pgpe_plan(Index d, Strategy* (*creator)(const Settings&, const Setup&)) {
  return {.create = creator,
          .footprint = [](double dimension, double /*popsize*/) { return 5 * dimension; },
          .popsize = 2 * default_popsize(d),
          .least_popsize = 4,
          .mirrored = true,
          .linear = true};
}

}  // namespace

Plan plan(const PGPE& settings, Index d) {
  Plan found = pgpe_plan(d, create<Pgpe, PGPE>);
  if (settings.optimizer == StepRule::adam && settings.max_speed) {
    found.objection = "max_speed belongs to the optimizer \"clipup\"; leave it out with \"adam\"";
  }
  return found;
}

Plan plan(const OpenAIES& settings, Index d) {
  Plan found = pgpe_plan(d, create<Pgpe, OpenAIES>);
  found.anneal = !settings.learning_rate;
  return found;
}

}  // namespace natevo::detail::NATEVO_ISA
