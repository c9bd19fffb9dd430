#include "methods/sweep/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/box.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

/// rise / gain. Narrow probes see ripples and leave a single probe little error, and wide ones see
/// across kinks. Each failure multiplies the last by `after_failure`.
constexpr double trial_breadth = 0.03, descent_breadth = 4, sweep_breadth = 0.01;
constexpr double after_failure = 30;
constexpr Index most_failures = 2;
/// rise / error, at least and at most, where noise sets the width.
constexpr double least_margin = 30, most_margin = 1000;
constexpr Index trial_probes = 16;
/// The curvatures are measured again after this many steps.
constexpr Index renewal = 10;
/// No coordinate's Newton step counts as longer than this many typical ones.
constexpr double longest_step = 10;

}  // namespace

template <class Scalar>
Sweeps<Scalar>::Sweeps(const Setup& setup, Array<Scalar>& mean, Array<Scalar>& scale)
    : d_(setup.dimension),
      lambda_(setup.popsize),
      box_(static_cast<const Box<Scalar>*>(setup.box)),
      mean_(mean),
      scale_(scale),
      leap_(1 + d_ * 618 / 1000),
      secants_(d_) {
  while (std::gcd(leap_, d_) != 1) ++leap_;
}

template <class Scalar>
void Sweeps<Scalar>::begin(double centre, double noise, double odd, double bend) {
  stage_ = trial;
  done_ = moved_ = concave_ = failures_ = streak_ = 0;
  first_centre_ = centre_ = centre;
  noise_ = noise;
  damping_ = narrowing_ = 1;
  // A sample at the rank step's scale is about six times the best step along it. After a narrow
  // start it is shorter, and the slopes tell more.
  gain_ = std::max(bend / 36, odd * (odd / (16 * bend)));
  rise_ = std::max(trial_breadth * gain_, least_margin * noise);
  unit_ = scale_.template cast<double>() * (std::sqrt(real(d_) / 2) / std::sqrt(bend));
  slopes_ = last_slopes_ = step_ = Vector::Zero(d_);
  secants_.clear();
}

template <class Scalar>
double Sweeps<Scalar>::width(Index j) const {
  double h = unit_[j] * std::sqrt(2 * rise_);
  if (box_ != nullptr && box_->period[j] > 0) h = std::min(h, double{box_->period[j]} / 16);
  const Scalar size = std::abs(mean_[j]);
  h = std::max({h, 16 * Limits<Scalar>::rounding * size, double{Limits<Scalar>::narrowest}});
  // What is left of it after rounding.
  return size + static_cast<Scalar>(h < Limits<Scalar>::farthest ? h : 1.0) - size;
}

template <class Scalar>
double Sweeps<Scalar>::share(Index row) const {
  const double ratio = std::min(4.0, std::pow(1e4, 1 / real(lambda_ - 2)));
  const Index whole = lambda_ - 1 - lambda_ / 3;
  return row == 0 ? 0 : std::pow(ratio, real(row - whole));
}

template <class Scalar>
double Sweeps<Scalar>::error() const {
  const bool is_float = sizeof(Scalar) == 4 || centre_ == double{static_cast<float>(centre_)};
  return std::max(noise_, std::abs(centre_) * (is_float ? 1e-7 : 2e-16));
}

template <class Scalar>
bool Sweeps<Scalar>::exhausted() const {
  return stage_ > descent && !(gain_ > std::max(error(), 1e-14 * (first_centre_ - centre_)));
}

template <class Scalar>
void Sweeps<Scalar>::sample(Index row, Block b, Scalar* out) const {
  Eigen::Map<Array<Scalar>> x(out, b.size);
  x = b(mean_);
  if (stage_ == line) {
    x += (share(row) * b(step_)).array().template cast<Scalar>();
  } else if (const Index k = row - centres(); k >= 0) {
    const Index j = coordinate(done_ + (stage_ == single ? k : k / 2));
    const double sign = stage_ == single || k % 2 == 0 ? 1 : -1;
    if (j >= b.first && j < b.first + b.size)
      x[j - b.first] += static_cast<Scalar>(sign * width(j));
  }
  if (box_ != nullptr) fold(*box_, b.first, b.size, out);
}

template <class Scalar>
bool Sweeps<Scalar>::update(const Ranking& ranking) {
  if (stage_ == line) return search_line(ranking);
  const double* values = ranking.values;
  // The stopping rules would take probes that mostly change nothing for convergence.
  const bool level = values[ranking.order[0]] == values[ranking.order[lambda_ / 2]];
  if (ranking.finite < lambda_ || level) {
    test_descent(values[0]);
    return false;
  }
  if (stage_ == trial) return try_out(values);
  probe(values);
  // Even steps that all lie along one direction need no more damping than 1 / probes.
  if (stage_ == descent && !(damping_ * real(probes()) > 0.1)) return false;
  if (done_ < d_) return true;
  gain_ = slopes_.cwiseProduct(unit_).squaredNorm() / real(2 * d_);
  if (!(gain_ > 0 && gain_ < HUGE_VAL)) return false;
  if (stage_ != descent) return finish_sweep();
  start_sweep();
  return true;
}

template <class Scalar>
bool Sweeps<Scalar>::try_out(const double* values) {
  noise_ = std::max({noise_, std::abs(values[0] - centre_), std::abs(values[1] - centre_)});
  if (noise_ > loudest_noise * std::abs(centre_)) return false;
  for (Index k = 0; k < probes(); ++k) {
    const double even = (values[2 + 2 * k] - values[0] + (values[3 + 2 * k] - values[1])) / 2;
    if (even < -std::max(3 * error(), rise_ / 10)) ++concave_;
  }
  const Index tried = done_ + probes();
  done_ = std::min(tried, d_);
  if (done_ < std::min(trial_probes, d_)) return true;
  stage_ = descent;
  done_ = 0;
  rise_ = std::max(descent_breadth * gain_, least_margin * noise_);
  // Among ripples the model would end in the nearest dip, which the ranks pass over.
  return 4 * concave_ < tried;
}

/// The steps of one generation are taken together, so they overshoot as far as they are coupled.
/// Returns false if it takes them back.
template <class Scalar>
bool Sweeps<Scalar>::test_descent(double centre) {
  const Index count = moved_;
  moved_ = 0;
  if (count == 0 || promised_ * damping_ < 5 * error()) return true;
  const double gained = centre_ - centre;
  const double overshoot = 2 - gained / (promised_ * damping_);
  const double change = 1.1 / std::sqrt(overshoot > 0.1 ? overshoot : 0.1);
  damping_ = std::min(1.0, damping_ * std::clamp(change, 0.3, 1.5));
  if (gained >= 0) return true;
  const Index end = stage_ == descent ? done_ : d_;
  for (Index i = end - count; i < end; ++i)
    mean_[coordinate(i)] -= static_cast<Scalar>(step_[coordinate(i)]);
  return false;
}

template <class Scalar>
void Sweeps<Scalar>::probe(const double* values) {
  const double centre = values[0] / 2 + values[centres() - 1] / 2;
  // Noise often falls with the value, which can be quick.
  if (stage_ != single) noise_ = std::max(std::abs(values[0] - values[1]), 0.7 * noise_);
  const bool stands = test_descent(centre);
  if (stands) centre_ = centre;
  if (!stands && stage_ != descent) return;

  const Index count = std::min(probes(), d_ - done_);
  if (stands && stage_ == descent) moved_ = count;
  promised_ = 0;
  for (Index k = 0; k < count; ++k) {
    const Index j = coordinate(done_ + k);
    const double h = width(j);
    if (stage_ == single) {
      slopes_[j] = (values[1 + k] - centre - square(h / unit_[j]) / 2) / h;
      continue;
    }
    const double odd = (values[2 + 2 * k] - values[3 + 2 * k]) / 2;
    const double even = (values[2 + 2 * k] - centre + (values[3 + 2 * k] - centre)) / 2;
    const double for_step = std::abs(odd) * std::sqrt(rise_ / gain_) / (2 * longest_step);
    const double bend = std::max({std::abs(even), for_step, 3 * error(), 1e-4 * rise_});
    slopes_[j] = odd / h;
    unit_[j] = h / std::sqrt(2 * bend);
    if (moved_ == 0) continue;
    promised_ += odd * (odd / (4 * bend));
    step_[j] = -damping_ * h * (odd / (2 * bend));
    mean_[j] += static_cast<Scalar>(step_[j]);
  }
  done_ += count;
}

template <class Scalar>
void Sweeps<Scalar>::start_sweep() {
  const double wanted =
      gain_ * (failures_ == 0 ? sweep_breadth : std::pow(after_failure, real(failures_)));
  // A slope's relative error is about error / sqrt(rise gain).
  const double for_error =
      error() * std::min(std::max(least_margin, most_margin * (error() / gain_)), most_margin);
  rise_ = std::max(wanted, for_error);
  const bool noisy = noise_ > 0 && for_error > wanted;
  const bool stale = streak_ > 0 && streak_ % renewal == 0;
  stage_ = noisy || stale || failures_ > 0 ? mirrored : single;
  done_ = 0;
}

template <class Scalar>
bool Sweeps<Scalar>::finish_sweep() {
  if (streak_ > 0) secants_.add(step_, slopes_ - last_slopes_);
  last_slopes_ = slopes_;
  step_ = secants_.step(slopes_, unit_);
  stage_ = line;
  return (step_.array().abs() < Limits<Scalar>::farthest).all();
}

template <class Scalar>
bool Sweeps<Scalar>::search_line(const Ranking& ranking) {
  const double* f = ranking.values;
  const Index best = ranking.order[0];
  double t = share(best);
  if (best > 0 && best + 1 < lambda_) {
    const double a = share(best - 1) - t;
    const double b = share(best + 1) - t;
    const double left = (f[best - 1] - f[best]) / a;
    const double right = (f[best + 1] - f[best]) / b;
    const double vertex = (left * b - right * a) / (2 * (left - right));
    if (std::isfinite(vertex)) t += vertex;
  }
  // On a quadratic with these slopes, the two are equal.
  const double gained = f[0] - f[best];
  const double promised = -t * slopes_.dot(step_) / 2;
  const bool borne_out = gained > std::max(3 * error(), promised / 2) && gained < 2 * promised;
  step_ *= t;
  mean_ += step_.array().template cast<Scalar>();
  centre_ = f[best];
  if (borne_out) {
    const double length = (step_.array() / scale_.template cast<double>()).matrix().norm();
    const double factor = std::clamp(length / std::sqrt(real(d_)), 0.01, 10.0);
    scale_ *= static_cast<Scalar>(factor);
    narrowing_ *= factor;
    ++streak_;
  } else {
    secants_.clear();
    streak_ = 0;
    ++failures_;
  }
  start_sweep();
  return failures_ <= most_failures;
}

template <class Scalar>
void Sweeps<Scalar>::visit(StateVisitor& visitor) {
  const StateVisitor::Scope scope(visitor, "sweeps");
  visitor.index("stage", stage_, line);
  visitor.index("done", done_, d_);
  visitor.index("moved", moved_, stage_ == descent ? done_ : d_);
  visitor.counter("concave", concave_);
  visitor.index("failures", failures_, most_failures);
  visitor.counter("streak", streak_);
  visitor("first_centre", first_centre_);
  visitor("centre", centre_);
  visitor("noise", noise_);
  visitor("gain", gain_);
  visitor("rise", rise_);
  visitor("damping", damping_);
  visitor("promised", promised_);
  visitor("narrowing", narrowing_);
  const auto vector = [&](const char* name, Vector& numbers) {
    if (numbers.size() != d_) numbers.setZero(d_);
    visitor(name, numbers.data(), d_);
  };
  vector("unit", unit_);
  vector("slopes", slopes_);
  vector("last_slopes", last_slopes_);
  vector("step", step_);
  secants_.visit(visitor);
}

template class Sweeps<double>;
template class Sweeps<float>;

}  // namespace natevo::detail::NATEVO_ISA
