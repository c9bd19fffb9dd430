#include "methods/archive/chart.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/box.hpp"

namespace natevo::detail::NATEVO_ISA {

double unfold(const Box<double>& box, Index j, double x) {
  const double a = box.margin[j];
  const double low = box.low[j];
  const double high = box.high[j];
  if (x < low + a) return low - a + 2 * std::sqrt(a * std::max(x - low, 0.0));
  if (x > high - a) return high + a - 2 * std::sqrt(a * std::max(high - x, 0.0));
  return x;
}

Chart::Chart(const Box<double>* box, const Array<double>& mean, const Array<double>& deviations)
    : slope(Array<double>::Ones(mean.size())),
      settled(Array<bool>::Zero(mean.size())),
      box_(box),
      mean_(mean) {
  if (box == nullptr) return;
  const Index d = mean.size();
  folded_mean_ = image_ = mean;
  fold(*box, 0, d, folded_mean_.data());
  mirrored_.resize(d);
  low.setConstant(d, -HUGE_VAL);
  high.setConstant(d, HUGE_VAL);
  for (Index j = 0; j < d; ++j) {
    const double a = box->margin[j];
    const double left = box->low[j] - a;
    const double right = box->high[j] + a;
    double& t = image_[j];
    t -= box->period[j] * std::round((t - box->centre[j]) * box->frequency[j]);
    const bool mirrored = mirrored_[j] = t < left || t > right;
    if (mirrored) t = 2 * (t < left ? left : right) - t;

    const double to_fold = std::min(t - left, right - t);
    settled[j] = to_fold < 3 * deviations[j] && deviations[j] < 0.03 * a;
    // At the fold itself the slope is 0, so it is averaged over the samples.
    slope[j] = (mirrored ? -1 : 1) * std::min(1.0, std::hypot(to_fold, deviations[j]) / (2 * a));
    if (settled[j]) continue;
    const double below = (box->low[j] - folded_mean_[j]) / slope[j];
    const double above = (box->high[j] - folded_mean_[j]) / slope[j];
    low[j] = std::min(below, above);
    high[j] = std::max(below, above);
  }
  slope = settled.select(1.0, slope);
}

void Chart::place(Matrix& points) const {
  Array<double> folded;
  for (Index i = 0; box_ != nullptr && i < points.rows(); ++i) {
    auto point = points.row(i).transpose().array();
    folded = point;
    fold(*box_, 0, folded.size(), folded.data());
    point = settled.select(point, folded);
  }
}

Array<double> Chart::origin() const {
  if (box_ == nullptr) return mean_;
  return settled.select(mean_, folded_mean_);
}

Array<double> Chart::step_to(const Array<double>& position) const {
  Array<double> step = position;
  for (Index j = 0; box_ != nullptr && j < step.size(); ++j) {
    if (!settled[j]) step[j] = step_to_folded(j, folded_mean_[j] + slope[j] * position[j]);
  }
  return step;
}

Array<double> Chart::step_to_folded(const Array<double>& point) const {
  Array<double> step = point - mean_;
  for (Index j = 0; box_ != nullptr && j < step.size(); ++j) step[j] = step_to_folded(j, point[j]);
  return step;
}

double Chart::step_to_folded(Index j, double x) const {
  const double t = unfold(*box_, j, x);
  return mirrored_[j] ? image_[j] - t : t - image_[j];
}

}  // namespace natevo::detail::NATEVO_ISA
