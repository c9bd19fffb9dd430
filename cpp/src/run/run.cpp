// Hands out points and takes their values in.
#include "run/run.hpp"

#include <algorithm>
#include <numeric>

#include "run/catalog.hpp"
#include "run/records.hpp"

namespace natevo::detail {

Run::Run(Problem problem) : Run(std::move(problem), Method(), 0) {}

Run::Run(Problem problem, const Method& method, Index popsize)
    : problem_(std::move(problem)),
      space_(problem_),
      method_(std::holds_alternative<Auto>(method.settings) ? choose_method(problem_, space_)
                                                            : method),
      plan_(checked_plan(method_, problem_, space_)),
      current_(problem_.options),
      extra_(problem_.options),
      opening_(problem_, space_),
      history_(problem_) {
  // Only a checkpoint brings a population size of its own.
  expect_consistent(
      popsize == 0 || (popsize >= plan_.least_popsize && fits(plan_, problem_, space_, popsize) &&
                       (!plan_.mirrored || popsize % 2 == 0)),
      "current_popsize");
  start_search(popsize > 0 ? popsize : plan_.popsize, {problem_.x0});
  first_reach_ = search_->spread().reach;
  farthest_ = problem_.single_precision() ? std::min(1e18 * first_reach_, Limits<float>::farthest)
                                          : std::min(1e30 * first_reach_, Limits<double>::farthest);
}

void Run::start_search(Index popsize, const Origin& origin) {
  search_ =
      std::make_unique<Search>(problem_, space_, method_, plan_, popsize, generation_, origin);
  monitor_.emplace(watch());
  noise_ = {};
  lagrangian_.emplace(problem_, popsize);
  current_.reset(popsize);
  blind_ = steered_ = 0;
  informed_ = false;
  asked_ = false;
}

template <class Out>
void Run::ask(Index first, Index count, Out* out) {
  search_->points(generation_, first, count, out);
  asked_ = true;
}

void Run::tell(std::span<const double> values, MatrixView constraints) {
  opening_.abandon();
  extra_.reset(0);
  failures_ += current_.record_all(values, constraints);
  evaluations_ += current_.size();
  finish_generation();
  check_time();
}

void Run::drive() {
  if (evaluations_ == 0) opening_.begin();
  driven_ = true;
  called_off_ = false;
}

const Evaluations* Run::next_work() {
  const bool noisy = problem_.options.noisy;
  // Work that was begun is finished whatever its values, so that the result does not depend on the
  // order in which they came in.
  const bool begun = current_.recorded() > 0 && !time_up_ && budget_left() > reserve();
  if (current_.complete() || begun || status() == Status::running) {
    if (noisy && extra_.size() > 0) {
      refuted_ = true;
      extra_.reset(0);
    }
    if (!opening_.wants_point()) return &current_;
    if (extra_.size() == 0) extra_.reset(1);
    return &extra_;
  }
  return noisy ? next_repeats() : nullptr;
}

Index Run::budget_left() const {
  return problem_.options.max_evals.value_or(std::numeric_limits<Index>::max()) - evaluations_;
}

Index Run::allowance() const {
  return std::max<Index>(budget_left() - (working_on_generation() ? reserve() : 0), 0);
}

template <class Out>
void Run::work_points(Index first, Index count, Out* out) {
  if (working_on_generation()) return ask(first, count, out);
  const Index n = problem_.size();
  for (Index row = 0; row < count; ++row, out += n) {
    if (problem_.options.noisy) {
      noisy_point(repeated_ == Repeated::sample, std::span(out, n));
    } else {
      for (Index i = 0; i < n; ++i) out[i] = static_cast<Out>(opening_.point(i, best_point_));
    }
  }
}

void Run::record(Index row, double value, std::span<const double> constraints) {
  ++evaluations_;
  if ((working_on_generation() ? current_ : extra_).record(row, value, constraints)) ++failures_;
}

void Run::finish_work() {
  if (working_on_generation()) {
    finish_generation();
  } else if (!problem_.options.noisy) {
    finish_extra();
  }
}

void Run::finish_extra() {
  const Quality quality = extra_.quality(0);
  const bool improved = quality.beats(best_);
  double reach = 0;
  if (improved) {
    best_point_.resize(problem_.x0.size());
    for (Index i = 0; i < problem_.size(); ++i) {
      best_point_[i] = opening_.point(i, best_point_);
      reach += std::abs(best_point_[i]);
    }
    best_ = quality;
  }
  extra_.reset(0);
  switch (opening_.record(quality.value, improved, reach > farthest_)) {
    case Opening::Outcome::none:
      break;
    case Opening::Outcome::restart_at_x0:
      start_search(search_->popsize(), {problem_.x0});
      break;
    case Opening::Outcome::restart_at_best:
      recheck_ = {};
      start_search(search_->popsize(), {best_point_});
      break;
    case Opening::Outcome::diverged:
      verdict_ = Verdict::diverged;
      break;
  }
}

bool Run::keep_best() {
  if (problem_.options.noisy) {
    keep_estimate();
    return false;
  }
  const std::optional<Index> row = current_.row_beating(best_);
  if (!row) return false;
  best_point_.resize(problem_.x0.size());
  search_->points(generation_, *row, 1, best_point_.data());
  best_ = current_.quality(*row);
  return true;
}

void Run::finish_generation() {
  opening_.after_generation(keep_best());
  const bool constrained = !problem_.options.constraints.empty();
  const double sign = problem_.options.maximize ? -1.0 : 1.0;
  Ranking ranking = ranker_.rank(current_.values());
  const double middle = ranking.finite > 0 ? sign * median(ranking) : std::nan("");
  const bool steered = constrained && ranking.finite == 0 && steer();
  if (constrained) ranking = ranker_.rank(lagrangian_->merits(current_));

  const Verdict verdict = steered ? Verdict::none : learn(ranking);
  ++generation_;
  asked_ = false;
  current_.reset(search_->popsize());
  conclude(verdict);
  const Quality best = leader();
  history_.add({generation_, evaluations_,
                best.exists() && best.feasible ? sign * best.value : std::nan(""), middle},
               *search_);
  restart_if_allowed();
}

bool Run::check_time() {
  if (!problem_.options.max_time) return false;
  const double used = elapsed() / *problem_.options.max_time;
  // Leaves time for the repeats: twice what they should take, and a tenth at most.
  const double share = 2 * static_cast<double>(reserve()) / static_cast<double>(evaluations_ + 1);
  time_up_ = time_up_ || used >= 1 - std::min(share, 0.1);
  out_of_time_ = used >= 1;
  return working_on_generation() ? time_up_ : out_of_time_;
}

double Run::elapsed() const {
  return earlier_seconds_ + std::chrono::duration<double>(Clock::now() - started_).count();
}

template void Run::ask(Index, Index, double*);
template void Run::ask(Index, Index, float*);
template void Run::work_points(Index, Index, double*);
template void Run::work_points(Index, Index, float*);

}  // namespace natevo::detail
