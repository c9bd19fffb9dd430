#include "run/history.hpp"

#include <algorithm>
#include <bit>

#include "evaluation/moments.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

constexpr std::size_t leading = 5;

}  // namespace

HistoryLog::HistoryLog(const Problem& problem)
    : typed_(!problem.variables.empty()),
      width_(leading + std::min(problem.x0.size(), History::traced_variables)) {}

void HistoryLog::append(std::vector<double>& rows, const Sampler& sampler) const {
  const double step_size =
      typed_ ? finite_moments(sampler.deviations()).mean : sampler.spread().average;
  rows.resize(rows.size() + width_);
  const std::span row = std::span(rows).last(width_);
  std::ranges::copy(
      std::array{static_cast<double>(latest_.generation), static_cast<double>(latest_.evaluations),
                 latest_.best, latest_.median, step_size},
      row.begin());
  sampler.mean(row.subspan(leading));
}

void HistoryLog::add(const Entry& entry, const Sampler& sampler) {
  latest_ = entry;
  if (((entry.generation - 1) & (stride_ - 1)) != 0) return;
  if (rows_.size() == History::capacity * width_) {
    for (std::size_t i = 1; i < History::capacity / 2; ++i) {
      std::copy_n(&rows_[2 * i * width_], width_, &rows_[i * width_]);
    }
    rows_.resize(rows_.size() / 2);
    stride_ *= 2;
  }
  append(rows_, sampler);
}

History HistoryLog::history(const Sampler& sampler) const {
  const MatrixView kept{rows_.data(), rows_.size() / width_, width_};
  std::vector<double> last;
  if (kept.rows > 0 && kept[kept.rows - 1][0] != static_cast<double>(latest_.generation))
    append(last, sampler);
  const std::size_t size = kept.rows + last.size() / width_;
  History found;
  for (auto* column : {&found.generation, &found.evaluations}) column->resize(size);
  for (auto* column : {&found.best, &found.median, &found.step_size}) column->resize(size);
  found.mean = Matrix(size, width_ - leading);
  for (std::size_t i = 0; i < size; ++i) {
    const std::span<const double> row = i < kept.rows ? kept[i] : last;
    found.generation[i] = static_cast<std::int64_t>(row[0]);
    found.evaluations[i] = static_cast<std::int64_t>(row[1]);
    found.best[i] = row[2];
    found.median[i] = row[3];
    found.step_size[i] = row[4];
    std::ranges::copy(row.subspan(leading), found.mean[i].begin());
  }
  return found;
}

void HistoryLog::visit(StateVisitor& visitor) {
  visit_sized(visitor, "rows", rows_);
  visitor.counter("stride", stride_);
  expect_consistent(rows_.size() % width_ == 0 && rows_.size() <= History::capacity * width_ &&
                        std::has_single_bit(static_cast<std::size_t>(stride_)),
                    "history");
  const auto is_count = [](double number) { return number >= 0 && number < 0x1p63; };
  for (std::size_t at = 0; at < rows_.size(); at += width_)
    expect_consistent(is_count(rows_[at]) && is_count(rows_[at + 1]), "history");
  visitor.counter("latest_generation", latest_.generation);
  visitor.counter("latest_evaluations", latest_.evaluations);
  visitor("latest_best", latest_.best);
  visitor("latest_median", latest_.median);
}

}  // namespace natevo::detail
