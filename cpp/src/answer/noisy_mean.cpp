#include "answer/noisy_mean.hpp"

#include <algorithm>

#include "shared/fields.hpp"

namespace natevo::detail {

bool NoisyMean::learn_generation() {
  refuted_ = false;
  const Outcomes& generation = ledger_.generation();
  const std::optional<Index> row = generation.row_beating({});
  if (!row || (recent_.quality.feasible && !generation.quality(*row).feasible)) return false;
  recent_ = generation.estimate(*row);
  if (problem_.options.pass_seed) recent_ = luck_.average_out(recent_, ledger_.generation_number());
  copy_row(*row, recent_sample_);
  return false;
}

void NoisyMean::offer(std::span<const double> point, const Outcomes& outcome) {
  // One value says little, so it only stands in until there is a generation.
  if (leader().quality.exists() || !outcome.quality(0).exists()) return;
  recent_ = {outcome.quality(0), HUGE_VAL};
  recent_sample_.assign(point.begin(), point.end());
}

void NoisyMean::search_ended(const Search& search) {
  search_ended_ = true;
  if (!recent_.beats({kept_, kept_error_})) return;
  kept_ = recent_.quality;
  kept_error_ = recent_.error;
  kept_point_ = kept_sample_ = recent_sample_;
  const Sampler& sampler = search.sampler();
  if (std::isfinite(sampler.spread().extent)) sampler.mean(std::span(kept_point_));
}

void NoisyMean::search_restarted() {
  search_ended_ = false;
  recent_ = {};
  luck_.restart();
}

bool NoisyMean::search_leads() const {
  return !kept_.exists() || (!search_ended_ && recent_.beats({kept_, kept_error_}));
}

Estimate NoisyMean::leader() const {
  if (!search_leads()) return {kept_, kept_error_};
  if (recent_.quality.exists()) return recent_;
  // Less than a generation is in.
  const std::optional<Index> row = ledger_.generation().row_beating({});
  if (!row) return {};
  const Estimate part = ledger_.generation().estimate(*row);
  return problem_.options.pass_seed ? Estimate{part.quality, HUGE_VAL} : part;
}

std::optional<Estimate> NoisyMean::repeated_estimate() const {
  if (repeated_ == Repeated::trial) return std::nullopt;
  Estimate repeats = ledger_.extra().average();
  if (!repeats.quality.exists() || repeats.error == HUGE_VAL) return std::nullopt;
  // Equal repeats may all have drawn the same noise, and then are worth a single one.
  if (repeats.error == 0) repeats.error = HUGE_VAL;
  return repeats;
}

void NoisyMean::write_point(const Search& search, bool sample, Buffer out) const {
  if (!search_leads()) return store(sample ? kept_sample_ : kept_point_, out);
  if (sample && recent_.quality.exists()) return store(recent_sample_, out);
  const std::optional<Index> row = sample ? ledger_.generation().row_beating({}) : std::nullopt;
  if (row) return ledger_.points(*row, 1, out);
  std::visit([&](auto* at) { search.sampler().mean(std::span(at, problem_.x0.size())); }, out);
}

void NoisyMean::point(const Search& search, Buffer out) const {
  write_point(search, repeated_estimate() ? repeated_ == Repeated::sample : mean_is_doubtful(),
              out);
}

Witness NoisyMean::witness() const {
  if (luck_.latest().quality.exists())
    return {recent_sample_, luck_.latest(), row_constraints_, luck_.generation()};
  if (recent_.quality.exists()) return {recent_sample_, recent_, row_constraints_};
  if (kept_.exists()) return {kept_sample_, {kept_, kept_error_}, {}};
  const Index row = *ledger_.generation().row_beating({});
  return row_witness(row, ledger_.generation().estimate(row));
}

std::vector<double> NoisyMean::residuals() const {
  return repeated_estimate() ? ledger_.extra().average_residuals() : std::vector<double>();
}

bool NoisyMean::reaches(double goal) const {
  const std::optional<Estimate> repeats =
      ledger_.extra().complete() ? repeated_estimate() : std::nullopt;
  return (repeats || !refuted_) && repeats.value_or(leader()).surely_reaches(goal);
}

std::string_view NoisyMean::caveat() const {
  const std::optional<Estimate> repeats = repeated_estimate();
  if (!repeats) return "fun is the average of the samples around x, not of x itself.";
  return repeats->error < HUGE_VAL
             ? ""
             : "Every repeat at x gave the same value, so its error is unknown. Check that each "
               "call draws new noise, or leave out noisy.";
}

bool NoisyMean::confirmed(const Search& search) const {
  return Answer::confirmed(search) || (search.noise_is_averaged() && search_leads());
}

Index NoisyMean::evaluations_wanted() const {
  const Index budget = problem_.options.max_evals.value_or(5000);
  return std::min(std::clamp<Index>(budget / 20, 8, 100), budget / 4);
}

bool NoisyMean::request_evaluations() {
  if (!leader().quality.exists()) return false;
  if (!ledger_.has_extra()) {
    repeated_ = mean_is_doubtful() ? Repeated::trial : Repeated::mean;
    const Index all = budget_.reserved();
    ledger_.open_extra(repeated_ == Repeated::trial ? (all + 3) / 4 : all);
  }
  if (repeated_ == Repeated::trial && ledger_.has_extra() && ledger_.extra().complete())
    finish_trial();
  return !ledger_.extra().complete();
}

void NoisyMean::finish_trial() {
  const Quality mean = ledger_.extra().average().quality;
  const bool passes =
      mean.exists() && (mean.feasible || mean.violation <= leader().quality.violation);
  repeated_ = passes ? Repeated::mean : Repeated::sample;
  if (passes) {
    ledger_.extend_extra(budget_.reserved());
  } else {
    ledger_.open_extra(std::max<Index>(budget_.reserved() - ledger_.extra().size(), 1));
  }
}

void NoisyMean::requested_points(const Search& search, Index count, Buffer out) const {
  for (Index row = 0; row < count; ++row) {
    write_point(search, repeated_ == Repeated::sample, out);
    std::visit([&](auto*& at) { at += problem_.size(); }, out);
  }
}

void NoisyMean::withdraw_request() {
  if (!ledger_.has_extra()) return;
  refuted_ = true;
  ledger_.close_extra();
}

void NoisyMean::visit(StateVisitor& visitor) {
  Answer::visit(visitor);
  visitor("kept_error", kept_error_);
  visit_sized(visitor, "kept_sample", kept_sample_);
  expect_consistent(kept_sample_.size() == kept_point_.size(), "kept_sample");
  visit_part(visitor, "recent", recent_.quality);
  visitor("recent_error", recent_.error);
  visit_sized(visitor, "recent_sample", recent_sample_);
  if (problem_.options.pass_seed) visit_part(visitor, "luck", luck_);
  const bool has_sample = recent_.quality.exists() || luck_.latest().quality.exists();
  expect_consistent(!has_sample || recent_sample_.size() == problem_.x0.size(), "recent_sample");
  visitor("search_ended", search_ended_);
  visit_enum(visitor, "repeated", repeated_, Repeated::sample);
  visitor("refuted", refuted_);
}

}  // namespace natevo::detail
