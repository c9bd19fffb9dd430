#include "evaluation/ledger.hpp"

#include <algorithm>
#include <bit>

#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// A larger generation would outweigh the rest of a checkpoint, so a few numbers vouch for it.
constexpr Index most_saved_numbers = Index{1} << 16U;
constexpr Index vouching_numbers = 64;

}  // namespace

Ledger::Ledger(const Problem& problem, Budget& budget)
    : problem_(problem), budget_(budget), generation_(problem), extra_(problem) {}

void Ledger::open_generation(PointSource& source, Index size) {
  source_ = &source;
  generation_.reset(size);
  asked_ = foreign_ = false;
  saved_points_.clear();
}

void Ledger::next_generation(Index size) {
  ++number_;
  open_generation(*source_, size);
}

void Ledger::fill(std::span<const Ticket* const> rows) {
  for (Index row = 0; row < std::ssize(rows); ++row) {
    generation_.record(row, rows[row]->reading());
    saved_points_.insert(saved_points_.end(), rows[row]->x.begin(), rows[row]->x.end());
  }
}

void Ledger::points(Index first, Index count, Buffer out) const {
  if (saved_points_.empty()) return source_->points(number_, first, count, out);
  store(std::span(saved_points_).subspan(first * problem_.size(), count * problem_.size()), out);
}

void Ledger::hand_out(Index first, Index count, Buffer out) {
  points(first, count, out);
  asked_ = true;
}

void Ledger::record(Index row, const Reading& reading) {
  budget_.spend((has_extra() ? extra_ : generation_).record(row, reading));
}

void Ledger::record_generation(std::span<const double> values) {
  budget_.spend(std::ssize(values), generation_.record_all(values));
}

void Ledger::widen() {
  generation_.widen();
  extra_.widen();
}

std::vector<double> Ledger::pending_points() const {
  const bool whole = generation_.size() * problem_.size() <= most_saved_numbers;
  const Index rows = whole ? generation_.size() : 1;
  std::vector<double> numbers(rows * problem_.size());
  points(0, rows, numbers.data());
  if (!whole) numbers.resize(std::min(problem_.size(), vouching_numbers));
  return numbers;
}

void Ledger::compare_with_source(std::vector<double> saved) {
  const std::vector<double> drawn = pending_points();
  const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  if (std::ranges::equal(saved, drawn, {}, bits, bits)) return;
  const auto is_finite = [](double x) { return std::isfinite(x); };
  expect_consistent(saved.size() == drawn.size() && std::ranges::all_of(saved, is_finite),
                    "points");
  // Another CPU rounds the same draws differently.
  const double tolerance = problem_.single_precision() ? 1e-4 : 1e-10;
  const double largest =
      std::abs(std::ranges::max(saved, {}, [](double x) { return std::abs(x); }));
  foreign_ = !std::ranges::equal(
      saved, drawn, [&](double a, double b) { return std::abs(a - b) <= tolerance * largest; });
  if (std::ssize(saved) == generation_.size() * problem_.size()) {
    saved_points_ = std::move(saved);
  } else if (foreign_) {
    throw CheckpointError("it waits for the values of points that this natevo would not draw");
  }
}

void Ledger::visit(StateVisitor& visitor) {
  const Index size = generation_.size();
  visitor.counter("generation_number", number_);
  visit_part(visitor, "generation", generation_);
  expect_consistent(generation_.size() == size, "ledger/generation/values");
  visit_part(visitor, "extra", extra_);
  visitor("asked", asked_);
  if (visitor.in_memory()) return;
  std::vector<double> pending;
  if (!visitor.loading() && generation_is_out()) pending = pending_points();
  visit_sized(visitor, "points", pending);
  if (visitor.loading() && !pending.empty()) compare_with_source(std::move(pending));
}

}  // namespace natevo::detail
