#include "evaluation/log.hpp"

#include <algorithm>
#include <utility>

#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo {

std::string_view Evaluations::failure(std::size_t row) const {
  detail::require(row < size(), "row", row, "within the log");
  const std::int64_t first = row == 0 ? 0 : failure_end[row - 1];
  return failure_text.substr(first, failure_end[row] - first);
}

Outcome Evaluations::outcome(std::size_t row) const {
  detail::require(row < size(), "row", row, "within the log");
  const auto copy = [](std::span<const double> numbers) {
    return std::vector(numbers.begin(), numbers.end());
  };
  const std::span<const double> own = constraints[row].last(inequality_count + equality_count);
  Outcome found{.inequalities = copy(own.first(inequality_count)),
                .equalities = copy(own.last(equality_count))};
  if (values.columns > 0 && failed[row] == 0) {
    found.values = copy(values[row]);
  } else if (residuals.columns == 0 || failed[row] != 0) {
    found.value = values.columns > 0 ? std::nan("") : fun[row];
  } else {
    found.residuals = copy(residuals[row]);
    found.residual_shape = residual_shape;
  }
  return found;
}

namespace detail {
namespace {

constexpr std::size_t longest_failure = 1000;

std::string why_it_failed(const Reading& reading, std::string_view given) {
  if (!given.empty()) return std::string(given.substr(0, longest_failure));
  if (std::isnan(reading.value)) return "the value is NaN";
  return std::isinf(reading.value) ? text("the value is ", reading.value)
                                   : "a constraint is not finite";
}

template <class Element>
bool has_room(const std::vector<Element>& column, std::size_t more) {
  return column.size() + more <= column.capacity();
}

}  // namespace

template <class Action>
void EvaluationLog::for_each_column(Table& table, const Action& action) const {
  action("x", table.x, recipe_.problem.size());
  action("fun", table.fun, 1);
  action("violation", table.violation, 1);
  action("constraints", table.constraints, recipe_.problem.outputs.constraint_count());
  action("residuals", table.residuals, residual_count());
  action("failed", table.failed, 1);
  action("feasible", table.feasible, 1);
  action("failure_end", table.failure_end, 1);
  action("number", table.number, 1);
  action("generation", table.generation, 1);
  action("seed", table.seed, 1);
  action("start_seconds", table.start, 1);
  action("end_seconds", table.end, 1);
  action("worker", table.worker, 1);
}

Index EvaluationLog::residual_count() const {
  return residuals_dropped_ ? 0 : recipe_.problem.outputs.residual_count();
}

bool EvaluationLog::make_room(std::size_t letters) {
  const Index rows = size();
  Index row_bytes = 0;
  bool ready = has_room(table_->failure_text, letters);
  for_each_column(*table_, [&](const char* /*name*/, auto& column, Index width) {
    row_bytes += width * static_cast<Index>(sizeof column[0]);
    ready = ready && std::ssize(column) == rows * width && has_room(column, width);
  });
  const Index most_rows = (limit() - std::ssize(table_->failure_text)) / row_bytes;
  if (rows >= most_rows && residual_count() > 0 && !recipe_.problem.has_front()) {
    residuals_dropped_ = true;
    return make_room(letters);
  }
  if (!ready) {
    auto copy = std::make_shared<Table>(*table_);
    for_each_column(*copy, [&](const char* /*name*/, auto& column, Index width) {
      // The outputs have become known, so every row so far has failed; or residuals are dropped.
      if constexpr (std::is_same_v<decltype(column), std::vector<double>&>) {
        if (std::ssize(column) != rows * width) column = std::vector(rows * width, std::nan(""));
      }
      column.reserve(std::clamp<Index>(most_rows, rows, 2 * rows + 16) * width);
    });
    copy->failure_text.reserve(2 * (copy->failure_text.size() + letters));
    table_ = std::move(copy);
  }
  return rows < most_rows;
}

void EvaluationLog::add(std::span<const double> x, const Reading& reading, const Quality& quality,
                        Index generation, std::uint32_t seed, const Circumstances& circumstances) {
  const bool failed = !quality.exists();
  const std::string failure = failed ? why_it_failed(reading, circumstances.failure) : "";
  full_ = !make_room(failure.size());
  if (full_) return;
  const Problem& problem = recipe_.problem;
  Table& table = *table_;
  const auto append = [](auto& column, const auto& entries) {
    column.insert(column.end(), entries.begin(), entries.end());
  };
  append(table.x, x);
  table.fun.push_back(reading.value);
  const bool known =
      std::ranges::none_of(reading.constraints, [](double c) { return std::isnan(c); });
  table.violation.push_back(known ? quality.violation : std::nan(""));
  append(table.constraints, reading.constraints);
  if (!failed && !residuals_dropped_) append(table.residuals, reading.residuals);
  table.residuals.resize(size() * residual_count(), std::nan(""));
  table.failed.push_back(failed ? 1 : 0);
  table.feasible.push_back(known && quality.feasible ? 1 : 0);
  append(table.failure_text, failure);
  table.failure_end.push_back(std::ssize(table.failure_text));
  table.number.push_back(budget_.evaluations());
  table.generation.push_back(generation);
  table.seed.push_back(problem.options.pass_seed ? seed : 0);

  const double end = budget_.elapsed() - circumstances.ended_ago;
  table.start.push_back(circumstances.seconds ? end - *circumstances.seconds : clock_started_);
  table.end.push_back(end);
  table.worker.push_back(circumstances.worker);
  if (!std::isnan(clock_started_)) clock_started_ = end;
}

Evaluations EvaluationLog::view() const {
  const Table& table = *table_;
  const Outputs& outputs = recipe_.problem.outputs;
  const auto matrix = [&](const std::vector<double>& column, Index width) {
    const auto rows = table.fun.size();
    return MatrixView{column.data(), rows,
                      rows > 0 ? column.size() / rows : static_cast<std::size_t>(width)};
  };
  Evaluations found;
  found.x = matrix(table.x, recipe_.problem.size());
  found.fun = table.fun;
  found.violation = table.violation;
  found.constraints = matrix(table.constraints, outputs.constraint_count());
  // A log that is full or off does not follow outputs that become known later.
  if (std::cmp_equal(found.constraints.columns, outputs.constraint_count())) {
    found.inequality_count = outputs.inequality_count();
    found.equality_count = outputs.equality_count();
  }
  found.residuals = matrix(table.residuals, residual_count());
  if (recipe_.problem.has_front()) {
    found.values = found.residuals;
    found.residuals.columns = 0;
  }
  found.residual_shape.assign(outputs.residual_shape().begin(), outputs.residual_shape().end());
  found.failed = table.failed;
  found.feasible = table.feasible;
  found.number = table.number;
  found.generation = table.generation;
  found.seed = table.seed;
  found.start = table.start;
  found.end = table.end;
  found.worker = table.worker;
  found.missing = budget_.evaluations() - size();
  found.residuals_dropped = residuals_dropped_;
  found.failure_text = {table.failure_text.data(), table.failure_text.size()};
  found.failure_end = table.failure_end;
  found.owner = table_;
  return found;
}

void EvaluationLog::visit(StateVisitor& visitor) {
  if (visitor.in_memory()) {
    // A step that is taken back has only added rows, which no view has seen.
    Index rows = size();
    visitor.counter("rows", rows);
    if (rows == size()) return;
    for_each_column(*table_, [&, before = size()](const char* /*name*/, auto& column, Index) {
      column.resize(column.size() / before * rows);
    });
    return table_->failure_text.resize(rows > 0 ? table_->failure_end.back() : 0);
  }
  if (!visitor.loading() && size() == 0) return;
  visitor("residuals_dropped", residuals_dropped_);
  for_each_column(*table_, [&](const char* name, auto& column, Index /*width*/) {
    visit_sized(visitor, name, column);
  });
  visit_sized(visitor, "failure_text", table_->failure_text);
  if (!visitor.loading()) return;

  const std::vector<std::int64_t>& ends = table_->failure_end;
  bool whole = std::ranges::is_sorted(ends) && size() <= budget_.evaluations() &&
               (ends.empty() || (ends[0] >= 0 && ends.back() == std::ssize(table_->failure_text)));
  for_each_column(*table_, [&](const char* /*name*/, auto& column, Index width) {
    const void* const which = &column;
    const bool may_be_narrow = which == &table_->constraints || which == &table_->residuals;
    whole = whole && (may_be_narrow ? std::ssize(column) <= size() * width
                                    : std::ssize(column) == size() * width);
  });
  expect_consistent(whole, "log");
}

}  // namespace detail
}  // namespace natevo
