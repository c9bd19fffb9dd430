// What differs under noise: the size of the population, the answer, and the estimate of its value.
#include <algorithm>

#include "run/catalog.hpp"
#include "run/records.hpp"
#include "run/run.hpp"

namespace natevo::detail {
namespace {

constexpr double growth = 1.5;
/// After this many stalls in a row that noise did not cause, the search is too wide for its method.
constexpr Index most_rebuffs = 4;

/// Even, for the methods that sample in pairs.
Index scaled_popsize(Index popsize, double factor) {
  return 2 * std::lround(factor * static_cast<double>(popsize) / 2);
}

}  // namespace

Verdict Run::adapt_to_noise(const Ranking& ranking, Verdict verdict) {
  using Advice = NoiseWatch::Advice;
  if (verdict != Verdict::none && verdict != Verdict::stagnated) return verdict;
  if (verdict == Verdict::stagnated && !monitor_->forgive()) return verdict;
  const Index popsize = search_->popsize();
  const auto variables = static_cast<double>(watch().variables);
  const auto block = static_cast<Index>(
      std::ceil(plan_.patience * (3 + 5 * variables / static_cast<double>(popsize))));
  const Advice advice = noise_.observe(ranking, block, search_->spread().average);
  if (advice == Advice::shrink && popsize > plan_.popsize)
    resize_population(std::max(plan_.popsize, scaled_popsize(popsize, 1 / growth)));
  if (advice == Advice::narrow) {
    const bool too_wide = plan_.anneal || noise_.rebuffs() >= most_rebuffs;
    search_->stretch((too_wide ? 0.5 : 1.0) / noise_.widening());
  }
  if (advice != Advice::grow) return Verdict::none;

  // More samples would go on helping for ever, so only a budget is a reason to go on.
  const bool budget =
      problem_.options.max_evals || std::isfinite(problem_.options.max_time.value_or(HUGE_VAL));
  const Index larger = scaled_popsize(popsize, growth);
  if ((popsize >= ample_popsize() && !budget) || !fits(plan_, problem_, space_, larger))
    return noise_.rebuffs() < most_rebuffs ? Verdict::converged : Verdict::stagnated;
  if (3 * larger <= budget_left() - reserve()) resize_population(larger);
  search_->stretch(noise_.widening());
  return Verdict::none;
}

Index Run::ample_popsize() const { return std::max<Index>(1000, 4 * plan_.popsize); }

bool Run::noise_is_averaged() const {
  return problem_.options.noisy && search_->popsize() >= ample_popsize() &&
         noise_.rebuffs() < most_rebuffs;
}

void Run::resize_population(Index popsize) {
  RecordWriter writer;
  search_->visit(writer);
  const std::string state = writer.finish();
  search_ = std::make_unique<Search>(problem_, space_, method_, plan_, popsize, generation_,
                                     Origin{problem_.x0});
  RecordReader reader(state);
  search_->visit(reader);
  monitor_.emplace(watch());
  lagrangian_->resize(popsize);
  current_.reset(popsize);
}

void Run::keep_estimate() {
  refuted_ = false;
  const std::optional<Index> row = current_.row_beating({});
  if (!row || (recent_.quality.feasible && !current_.quality(*row).feasible)) return;
  recent_ = current_.estimate(*row);
  recent_sample_.resize(problem_.x0.size());
  search_->points(generation_, *row, 1, recent_sample_.data());
}

void Run::keep_noisy_answer() {
  if (!recent_.beats({best_, best_error_})) return;
  best_ = recent_.quality;
  best_error_ = recent_.error;
  best_point_ = best_sample_ = recent_sample_;
  if (std::isfinite(search_->spread().reach)) search_->mean(std::span(best_point_));
}

bool Run::search_leads() const {
  // What ask and tell do after the end does not count.
  return !best_.exists() || (verdict_ == Verdict::none && recent_.beats({best_, best_error_}));
}

std::optional<Estimate> Run::repeated_estimate() const {
  if (repeated_ == Repeated::trial) return std::nullopt;
  const Estimate repeats = extra_.average();
  return repeats.quality.exists() && repeats.error < HUGE_VAL ? std::optional(repeats)
                                                              : std::nullopt;
}

Estimate Run::search_estimate() const {
  if (!search_leads()) return {best_, best_error_};
  if (recent_.quality.exists()) return recent_;
  // Less than a generation is in.
  const std::optional<Index> row = current_.row_beating({});
  return row ? current_.estimate(*row) : Estimate{};
}

bool Run::mean_is_doubtful() const {
  return !problem_.options.constraints.empty() || failures_ > 0;
}

template <class Out>
void Run::noisy_point(bool sample, std::span<Out> out) {
  const auto copy = [&](const std::vector<double>& point) {
    std::ranges::transform(point, out.begin(), [](double x) { return static_cast<Out>(x); });
  };
  if (!search_leads()) return copy(sample ? best_sample_ : best_point_);
  if (sample && recent_.quality.exists()) return copy(recent_sample_);
  const std::optional<Index> row = sample ? current_.row_beating({}) : std::nullopt;
  if (row) return search_->points(generation_, *row, 1, out.data());
  search_->mean(out);
}

const Evaluations* Run::next_repeats() {
  if (!leader().exists() || called_off_ || out_of_time_) return nullptr;
  if (extra_.size() == 0) {
    repeated_ = mean_is_doubtful() ? Repeated::trial : Repeated::mean;
    extra_.reset(repeated_ == Repeated::trial ? (reserve() + 3) / 4 : reserve());
  }
  if (repeated_ == Repeated::trial && extra_.size() > 0 && extra_.complete()) finish_trial();
  return extra_.complete() || allowance() == 0 ? nullptr : &extra_;
}

void Run::finish_trial() {
  const Quality mean = extra_.average().quality;
  const bool passes = mean.exists() && (mean.feasible || mean.violation <= leader().violation);
  repeated_ = passes ? Repeated::mean : Repeated::sample;
  if (passes) {
    extra_.extend(reserve());
  } else {
    extra_.reset(std::max<Index>(reserve() - extra_.size(), 1));
  }
}

Index Run::reserve() const {
  if (!problem_.options.noisy || !driven_) return 0;
  const Index budget = problem_.options.max_evals.value_or(5000);
  return std::min(std::clamp<Index>(budget / 20, 8, 100), budget / 4);
}

template void Run::noisy_point(bool, std::span<double>);
template void Run::noisy_point(bool, std::span<float>);

}  // namespace natevo::detail
