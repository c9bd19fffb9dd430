#include "api/verification.hpp"

#include <algorithm>
#include <cmath>

#include "natevo/optimizer.hpp"
#include "platform/paths.hpp"
#include "shared/errors.hpp"
#include "shared/float32.hpp"

namespace natevo::detail {
namespace {

/// Two equal values do not show that there is no noise: an accuracy has few possible values.
constexpr Index most_verifications = 6, most_equal_verifications = 3;
/// Under noise the saved value is a generation's average, and the point its best sample. The two
/// may lie this many of the generation's standard deviations apart.
constexpr double most_deviations = 8;
/// How far the saved number may lie outside the new ones, in units of their range. Where noise was
/// not declared, the saved value is the luckiest of the whole run.
constexpr double ranges_if_noisy = 2, ranges_if_exact = 10;

/// Another CPU, or another number of rows in a call, rounds differently. Where terms cancel, the
/// error follows their `scale` and not the result.
double rounding_allowance(double saved, double now, double scale) {
  const double allowance = is_float32(saved) && is_float32(now)
                               ? 1e-5 * std::abs(saved) + 1e-7 * scale
                               : 1e-9 * std::abs(saved) + 1e-15 * scale;
  return std::isfinite(allowance) ? allowance : 0;
}

}  // namespace

bool Verification::Comparison::agrees(double ranges) const {
  if (!(low < high)) return low == saved || std::abs(low - saved) <= allowance;
  return std::max(low - saved, saved - high) <= allowance + ranges * (high - low);
}

Verification::Verification(const Run& run) : problem_(run.problem()) {
  Witness witness = run.answer().witness();
  point_ = std::move(witness.point);
  seed_ = objective_seed(problem_, witness.generation);
  const auto& [quality, error] = witness.estimate;
  const double deviation = error * std::sqrt(static_cast<double>(run.sampler().popsize()));
  const double tolerance =
      problem_.options.constraint_tolerance.value_or(Outputs::loosest_tolerance);
  comparisons_ = {{quality.value, most_deviations * deviation}, {quality.violation, tolerance}};
  for (const double value : witness.constraints) comparisons_.push_back({value, tolerance});
  if (problem_.has_front()) {
    // Their mean would hide a change in the smallest.
    for (const double value : run.answer().residuals()) comparisons_.push_back({value, 0});
  }
  const std::vector<double> medians = run.history().median;
  if (!medians.empty() && std::isfinite(medians[0]))
    descent_ = std::abs(problem_.sign() * medians[0] - quality.value);
}

void Verification::record(const Outcome& given, std::span<const double> declared) {
  Outputs(problem_.outputs).admit(given);
  const std::vector<double> constraints = problem_.all_constraints(point_, declared, given);
  ++evaluations_;
  Outcomes outcome(problem_);
  outcome.reset(1);
  if (outcome.record(0, {problem_.outputs.value_of(given), constraints})) {
    ++failures_;
    return;
  }
  const Quality quality = outcome.quality(0);
  std::vector<double> numbers{quality.value, quality.violation};
  numbers.insert(numbers.end(), constraints.begin(), constraints.end());
  numbers.insert(numbers.end(), given.values.begin(), given.values.end());
  numbers.resize(comparisons_.size());
  for (std::size_t k = 0; k < comparisons_.size(); ++k) {
    Comparison& each = comparisons_[k];
    each.low = std::min(each.low, numbers[k]);
    each.high = std::max(each.high, numbers[k]);
    each.allowance =
        std::max(each.allowance, rounding_allowance(each.saved, numbers[k], k == 0 ? descent_ : 0));
  }
}

bool Verification::passed() const {
  const bool noisy = problem_.options.noisy;
  const auto differing = std::ranges::find_if(comparisons_, [&](const Comparison& each) {
    return !each.agrees(noisy ? ranges_if_noisy : ranges_if_exact);
  });
  const Index values = evaluations_ - failures_;
  if (values > 0 && differing == comparisons_.end()) return true;
  const bool repeats_exactly =
      values >= most_equal_verifications && !noisy && differing->low == differing->high;
  if (!repeats_exactly && evaluations_ < most_verifications) return false;

  std::string change = "its best point now fails to evaluate";
  if (values > 0) {
    const auto k = differing - comparisons_.begin();
    const double sign = k == 0 ? problem_.sign() : 1;
    std::string name = k == 0 ? "the objective" : "the violation";
    if (k > 1) name = text("constraint ", k - 2);
    if (const Index first = 2 + problem_.outputs.constraint_count(); k >= first)
      name = text("objective ", k - first);
    if (k == 0 && problem_.has_front()) name = "the mean of the objectives";
    change = text("at its best point ", name, " was ", sign * differing->saved, " and is now ",
                  sign * differing->low);
  }
  throw CheckpointError(
      text("cannot resume ", to_utf8(problem_.options.checkpoint), ": ", change,
           ", so it seems to belong to another problem; to start afresh, delete "
           "it or choose another path, or to go on all the same, turn verify off"));
}

}  // namespace natevo::detail
