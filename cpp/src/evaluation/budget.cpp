#include "evaluation/budget.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace natevo::detail {

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Budget::Budget(const Options& options, Clock clock)
    : options_(options), clock_(std::move(clock)), started_(clock_()) {}

void Budget::check_time() {
  if (!options_.max_time) return;
  // The reserve gets twice the time that it should take, and a tenth of the whole at most.
  constexpr double safety = 2;
  constexpr double largest_share = 0.1;
  const double used = elapsed() / *options_.max_time;
  const double share =
      safety * static_cast<double>(reserve_) / static_cast<double>(evaluations_ + 1);
  search_time_is_up_ = search_time_is_up_ || used >= 1 - std::min(share, largest_share);
  time_is_up_ = used >= 1;
}

bool Budget::limited() const {
  return options_.max_evals || std::isfinite(options_.max_time.value_or(HUGE_VAL));
}

Index Budget::left() const {
  return options_.max_evals.value_or(std::numeric_limits<Index>::max()) - evaluations_;
}

void Budget::visit(StateVisitor& visitor) {
  visitor.counter("evaluations", evaluations_);
  visitor.counter("failures", failures_);
  double seconds = elapsed();
  visitor("seconds", seconds);
  if (!visitor.loading()) return;
  earlier_seconds_ = seconds;
  started_ = clock_();
  check_time();
}

}  // namespace natevo::detail
