#include "run/run.hpp"

#include <algorithm>
#include <array>

#include "run/report.hpp"
#include "shared/snapshot.hpp"

namespace natevo::detail {
namespace {

Index checked_popsize(const Recipe& recipe, Index saved) {
  if (saved == 0) return recipe.plan.popsize;
  expect_consistent(saved >= recipe.plan.least_popsize && recipe.fits(saved) &&
                        (!recipe.plan.mirrored || saved % 2 == 0),
                    "popsize");
  return saved;
}

}  // namespace

Run::Run(Problem problem, const Method& chosen, Index popsize, Clock clock)
    : problem_(std::move(problem)),
      space_(problem_),
      recipe_(problem_, space_, chosen),
      budget_(problem_.options, std::move(clock)),
      ledger_(problem_, budget_),
      archive_(space_.dimension(), problem_.outputs),
      log_(recipe_, budget_),
      answer_(Answer::create(problem_, ledger_, budget_)),
      planner_({recipe_, space_, budget_, ledger_, archive_, *answer_},
               checked_popsize(recipe_, popsize)),
      history_(problem_),
      trials_(*this),
      additions_(*this),
      offered_(problem_) {}

Status Run::status() const {
  const Quality best = answer_->leader().quality;
  if (best.feasible && best.value == -HUGE_VAL) return Status::diverged;
  if (problem_.options.target && answer_->reaches(problem_.goal())) return Status::target;
  // A restart that came to nothing takes nothing from the minimum before it.
  if (planner_.verdict() != Verdict::none && planner_.verdict() != Verdict::diverged &&
      best.feasible && answer_->confirmed(planner_.search()))
    return Status::converged;
  constexpr std::array by_verdict{Status::running,   Status::converged, Status::flat,
                                  Status::stagnated, Status::diverged,  Status::no_finite_value,
                                  Status::stagnated, Status::stagnated, Status::stagnated};
  if (const Verdict end = verdict(); end != Verdict::none)
    return by_verdict.at(static_cast<std::size_t>(end));
  if (called_off_) return Status::callback;
  // Ask and tell can only spend whole generations.
  const bool singly = driven_ || trials_.have_begun();
  if (budget_.left_for_search() < (singly ? 1 : popsize())) return Status::max_evals;
  return budget_.search_time_is_up() ? Status::max_time : Status::running;
}

Summary Run::summary() const { return summarize(*this); }

template <class Action>
void Run::all_or_nothing(const Action& action) {
  if (!problem_.distribution) return action();
  Snapshot before(*this);
  const Index popsize = sampler().popsize();
  try {
    action();
  } catch (...) {
    if (sampler().popsize() != popsize) planner_.start_afresh(popsize);
    before.give_to(*this);
    throw;
  }
}

template <class Value>
void Run::record_generation(std::span<const Value> values, MatrixView constraints) {
  // A small generation takes under a microsecond, so plain numbers go straight to the ledger.
  if constexpr (std::is_same_v<Value, double>) {
    if (problem_.outputs.are_plain() && !problem_.constrained() && !log_.is_on())
      return ledger_.record_generation(values);
  }
  for (Index row = 0; row < std::ssize(values); ++row) record(row, values[row], constraints[row]);
}

template <class Value>
void Run::tell(std::span<const Value> values, MatrixView constraints) {
  // An outcome of the wrong size must change nothing, wherever it stands.
  if (std::is_same_v<Value, Outcome> || !problem_.outputs.are_plain()) {
    Outputs outputs = problem_.outputs;
    for (const Value& value : values) outputs.admit(Outcome{value});
  }
  all_or_nothing([&] {
    drop_single_points();
    record_generation(values, constraints);
    step();
  });
  budget_.check_time();
}

void Run::drop_single_points() {
  planner_.forbid_single_points();
  ledger_.close_extra();
}

void Run::fit_population() {
  if (crowd_.value_or(recipe_.crowd) == recipe_.crowd || ledger_.generation_is_out()) return;
  if (!ledger_.has_extra() || planner_.is_opening()) planner_.fit_population(*crowd_);
}

void Run::admit(const Outcome& outcome) {
  if (problem_.outputs.admit(outcome)) widen();
}

void Run::recall_generation() {
  if (ledger_.asked() && (ledger_.generation().recorded() == 0 || planner_.is_probing()))
    ledger_.reopen();
}

const Outcomes& Run::offer(const Ticket& ticket) {
  offered_.reset(1);
  offered_.record(0, ticket.reading());
  answer_->offer(ticket.x, offered_);
  return offered_;
}

void Run::drive() {
  planner_.retry_if_all_failed();
  planner_.allow_single_points();
  budget_.reserve(answer_->evaluations_wanted());
  driven_ = true;
  called_off_ = false;
}

const Outcomes* Run::next_work() {
  fit_population();
  additions_.pass_on();
  while (stepwise_ && status() == Status::running && planner_.plan_step())
    planner_.restart_if_allowed();
  const Outcomes& generation = ledger_.generation();
  // Work that was begun is finished whatever its values, so that the result does not depend on the
  // order in which they came in.
  const bool begun =
      generation.recorded() > 0 && !budget_.search_time_is_up() && budget_.left_for_search() > 0;
  if (generation.complete() || begun || status() == Status::running) {
    answer_->withdraw_request();
    if (planner_.wants_point() && !ledger_.has_extra()) ledger_.open_extra(1);
    return &ledger_.work();
  }
  const bool wanted = !called_off_ && !budget_.time_is_up() && answer_->request_evaluations();
  return wanted && allowance() > 0 ? &ledger_.work() : nullptr;
}

Index Run::allowance() const {
  return std::max<Index>(ledger_.has_extra() ? budget_.left() : budget_.left_for_search(), 0);
}

void Run::work_points(Index first, Index count, Buffer out) {
  if (!ledger_.has_extra() && planner_.is_probing()) return ledger_.points(first, count, out);
  if (!ledger_.has_extra()) return ask(first, count, out);
  if (!planner_.wants_point()) return answer_->requested_points(planner_.search(), count, out);
  if (count > 0) planner_.point(out);
}

void Run::record(Index row, double value, std::span<const double> constraints,
                 const Circumstances& circumstances) {
  if (problem_.outputs.are_plain() && constraints.empty()) return take(row, {value}, circumstances);
  record(row, Outcome{value}, constraints, circumstances);
}

void Run::record(Index row, const Outcome& outcome, std::span<const double> constraints,
                 const Circumstances& circumstances) {
  admit(outcome);
  std::vector<double> x(problem_.has_linear_constraints() ? problem_.size() : 0);
  if (!x.empty()) work_points(row, 1, x.data());
  const std::vector<double> all = problem_.all_constraints(x, constraints, outcome);
  problem_.outputs.note_sizes(all);
  take(row, {problem_.outputs.value_of(outcome), all, columns_of(outcome)}, circumstances);
}

void Run::take(Index row, const Reading& reading, const Circumstances& circumstances) {
  if (!log_.is_on()) return ledger_.record(row, reading);
  logged_point_.resize(problem_.size());
  work_points(row, 1, logged_point_.data());
  ledger_.record(row, reading);
  log_.add(logged_point_, reading, ledger_.work().quality(row), ledger_.generation_number(),
           ledger_.seed(row), circumstances);
}

void Run::finish_generation() {
  all_or_nothing([&] { step(); });
}

bool Run::finish_work(std::span<const double> evaluated) {
  if (!ledger_.has_extra()) {
    finish_generation();
    return true;
  }
  const bool step = planner_.wants_step();
  const double value = ledger_.extra().values()[0];
  if (planner_.wants_point()) planner_.finish_point(evaluated);
  if (step) end_generation(value < HUGE_VAL ? value : std::nan(""));
  return step;
}

void Run::end_generation(double median) {
  const Quality best = answer_->leader().quality;
  history_.add({ledger_.generation_number(), budget_.evaluations(),
                best.exists() && best.feasible ? problem_.sign() * best.value : std::nan(""),
                problem_.sign() * median},
               sampler());
  planner_.restart_if_allowed();
}

bool Run::check_time() {
  budget_.check_time();
  return ledger_.has_extra() ? budget_.time_is_up() : budget_.search_time_is_up();
}

void Run::visit(StateVisitor& visitor) {
  const Index crowd = recipe_.crowd;
  visitor.index("crowd", recipe_.crowd, 2 * most_popsize);
  expect_consistent(recipe_.crowd > 0, "crowd");
  if (recipe_.crowd != crowd) recipe_.choose(recipe_.method);
  visit_part(visitor, "budget", budget_);
  visit_part(visitor, "space", space_);
  visit_part(visitor, "archive", archive_);
  visit_part(visitor, "answer", *answer_);
  planner_.visit(visitor);
  visit_part(visitor, "ledger", ledger_);
  expect_consistent(
      answer_->is_average() || ledger_.extra().size() <= Index{planner_.wants_point()},
      "ledger/extra/values");
  visit_part(visitor, "history", history_);
  additions_.visit(visitor);
  // A step that is taken back leaves the trials alone, and they refer to their tickets meanwhile.
  if (!visitor.in_memory()) visit_part(visitor, "trials", trials_);
  visit_part(visitor, "log", log_);
}

template void Run::tell(std::span<const double>, MatrixView);
template void Run::tell(std::span<const Outcome>, MatrixView);

}  // namespace natevo::detail
