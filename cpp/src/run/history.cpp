#include "run/history.hpp"

#include <algorithm>
#include <bit>

#include "run/moments.hpp"
#include "run/records.hpp"

namespace natevo::detail {
namespace {

constexpr std::size_t leading = 5;

}  // namespace

HistoryLog::HistoryLog(const Problem& problem)
    : typed_(!problem.variables.empty()),
      width_(leading + std::min(problem.x0.size(), History::traced_variables)) {}

void HistoryLog::append(std::vector<double>& rows, const Search& search) const {
  const double step_size =
      typed_ ? finite_moments(search.deviations()).mean : search.spread().average;
  rows.resize(rows.size() + width_);
  const std::span row = std::span(rows).last(width_);
  std::ranges::copy(
      std::array{static_cast<double>(latest_.generation), static_cast<double>(latest_.evaluations),
                 latest_.best, latest_.median, step_size},
      row.begin());
  search.mean(row.subspan(leading));
}

void HistoryLog::add(const Entry& entry, const Search& search) {
  latest_ = entry;
  if (((entry.generation - 1) & (stride_ - 1)) != 0) return;
  if (rows_.size() == History::capacity * width_) {
    for (std::size_t i = 1; i < History::capacity / 2; ++i) {
      std::copy_n(&rows_[2 * i * width_], width_, &rows_[i * width_]);
    }
    rows_.resize(rows_.size() / 2);
    stride_ *= 2;
  }
  append(rows_, search);
}

History HistoryLog::history(const Search& search) const {
  std::vector<double> rows = rows_;
  if (!rows.empty() && rows[rows.size() - width_] != static_cast<double>(latest_.generation))
    append(rows, search);
  const MatrixView table{rows.data(), rows.size() / width_, width_};
  History found;
  found.mean = Matrix(table.rows, width_ - leading);
  for (std::size_t i = 0; i < table.rows; ++i) {
    found.generation.push_back(std::llround(table[i][0]));
    found.evaluations.push_back(std::llround(table[i][1]));
    found.best.push_back(table[i][2]);
    found.median.push_back(table[i][3]);
    found.step_size.push_back(table[i][4]);
    std::ranges::copy(table[i].subspan(leading), found.mean[i].begin());
  }
  return found;
}

void HistoryLog::visit(StateVisitor& visitor) {
  visit_sized(visitor, "history", rows_);
  visitor.counter("history_stride", stride_);
  expect_consistent(rows_.size() % width_ == 0 && rows_.size() <= History::capacity * width_ &&
                        std::has_single_bit(static_cast<std::size_t>(stride_)),
                    "history");
  visitor.counter("latest_generation", latest_.generation);
  visitor.counter("latest_evaluations", latest_.evaluations);
  visitor("latest_best", latest_.best);
  visitor("latest_median", latest_.median);
}

}  // namespace natevo::detail
