#include <algorithm>

#include "api/checkpoint_keeper.hpp"
#include "api/rows.hpp"
#include "api/verification.hpp"
#include "natevo/minimize.hpp"

namespace natevo {

Batch::Batch(Minimizer& owner, std::size_t first, std::size_t size)
    : owner_(&owner), first_(first), size_(size), number_(owner.batches_over_) {}

std::unique_lock<std::recursive_mutex> Batch::use() const {
  std::unique_lock guard = owner_->guard();
  if (number_ != owner_->batches_over_)
    throw std::logic_error("the batch is over: its evaluator has returned");
  return guard;
}

std::size_t Batch::chunk_size() const {
  constexpr std::size_t most_bytes = std::size_t{32} << 20U;
  const detail::Problem& problem = owner_->state().problem();
  const std::size_t rows = most_bytes / (problem.x0.size() * (problem.single_precision() ? 4 : 8));
  // Whole mirrored pairs share their draws.
  return std::clamp<std::size_t>(rows - rows % 2, 1, size_);
}

std::optional<std::size_t> Batch::generation_row() const {
  const auto guard = use();
  const bool outside = owner_->verification_ != nullptr || owner_->state().ledger().has_extra();
  return outside ? std::nullopt : std::optional(first_);
}

template <class Out>
void Batch::write_points(std::size_t first, std::span<Out> out) const {
  const auto guard = use();
  const detail::Index count =
      detail::checked_rows(first, out.size(), owner_->optimizer().dimension(), size_);
  if (owner_->verification_ == nullptr) {
    owner_->state().work_points(static_cast<detail::Index>(first_ + first), count, out.data());
  } else if (count > 0) {
    owner_->verification_->point(out.data());
  }
}

void Batch::points(std::size_t first, std::span<double> out) const { write_points(first, out); }
void Batch::points(std::size_t first, std::span<float> out) const { write_points(first, out); }

std::uint32_t Batch::seed(std::size_t row) const {
  const auto guard = use();
  detail::require(row < size_, "row", row, "within the batch");
  const detail::Run& run = owner_->state();
  if (!run.problem().options.pass_seed)
    throw std::logic_error("an objective that takes a seed needs the option pass_seed");
  if (owner_->verification_ != nullptr) return owner_->verification_->seed();
  return run.ledger().seed(static_cast<detail::Index>(first_ + row));
}

bool Batch::report(std::size_t row, double value, std::span<const double> constraints,
                   const Circumstances& circumstances) {
  return record(row, value, constraints, circumstances);
}

bool Batch::report(std::size_t row, const Outcome& outcome, std::span<const double> constraints,
                   const Circumstances& circumstances) {
  return record(row, outcome, constraints, circumstances);
}

void Batch::expect_workers(int workers) {
  const auto guard = use();
  detail::require(workers >= 1, "workers", workers, "at least 1");
  owner_->state().expect_workers(workers, workers);
}

bool Batch::in_time() {
  const auto guard = use();
  return !owner_->state().check_time();
}

template <class Value>
bool Batch::record(std::size_t row, const Value& value, std::span<const double> constraints,
                   const Circumstances& circumstances) {
  const auto guard = use();
  detail::require(row < size_, "row", row, "within the batch");
  detail::require(constraints.size() == owner_->optimizer().constraint_count(),
                  "the number of constraint values", constraints.size(), "the same at every point");
  detail::Run& run = owner_->state();
  detail::Verification* const verification = owner_->verification_;
  const auto at = static_cast<detail::Index>(first_ + row);
  // A verification numbers its evaluations like rows.
  if (verification != nullptr ? at < verification->evaluations() : run.ledger().work().has(at))
    throw std::logic_error(detail::text("row ", row, " of the batch already has its value"));
  if (verification != nullptr) {
    verification->record(Outcome{value}, constraints);
    return true;
  }
  run.record(at, value, constraints, circumstances);
  owner_->note_value();
  return !run.check_time();
}

}  // namespace natevo
