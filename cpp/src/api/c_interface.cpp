#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <typeinfo>

#include "api/checks.hpp"
#include "natevo/natevo.h"
#include "natevo/optimizer.hpp"
#include "platform/paths.hpp"
#include "problem/problem.hpp"
#include "shared/errors.hpp"

struct natevo_optimizer {
  natevo::Optimizer search;
  /// Owns the text that natevo_result hands out.
  natevo::Summary summary{};
};

namespace natevo::c_interface {
namespace {

static_assert(NATEVO_NO_FINITE_VALUE == static_cast<int>(Status::no_finite_value));

// A fixed buffer, so that reporting an error cannot fail too.
thread_local std::array<char, 1024> last_error{};

natevo_error fail(natevo_error code, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = 0;
  return code;
}

natevo_error guarded(const auto& action) noexcept {
  try {
    action();
    return NATEVO_OK;
  } catch (const std::invalid_argument& error) {
    return fail(NATEVO_BAD_ARGUMENT, error.what());
  } catch (const std::logic_error& error) {
    // Its subclasses come from the standard library and mean something else.
    const bool ours = typeid(error) == typeid(std::logic_error);
    return fail(ours ? NATEVO_OUT_OF_ORDER : NATEVO_OTHER_ERROR, error.what());
  } catch (const CheckpointError& error) {
    return fail(NATEVO_BAD_CHECKPOINT, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(NATEVO_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(NATEVO_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(NATEVO_OTHER_ERROR, error.what());
  } catch (...) {
    return fail(NATEVO_OTHER_ERROR, "unknown error");
  }
}

template <class Pointee>
Pointee* given(Pointee* pointer, std::string_view name) {
  detail::require(pointer != nullptr, name, "NULL", "a valid pointer");
  return pointer;
}

/// A program that was built against an earlier header has only the first fields.
template <class Struct>
void check_version(const Struct& fields, std::string_view name, std::size_t first_size) {
  detail::require(fields.size >= first_size && fields.size <= sizeof fields, name, fields.size,
                  detail::text("the size of the struct, which in this natevo is ", sizeof fields));
}

std::vector<Constraint> linear_constraints(const natevo_options& from, std::size_t dimension) {
  detail::require(from.linear_count <= std::size_t{detail::most_constraints},
                  "options.linear_count", from.linear_count,
                  detail::text("at most ", detail::most_constraints));
  std::vector<Constraint> constraints(from.linear_count);
  for (std::size_t k = 0; k < constraints.size(); ++k) {
    const double* row = given(from.linear, "options.linear") + k * dimension;
    constraints[k].low = from.linear_low != nullptr ? from.linear_low[k] : -HUGE_VAL;
    constraints[k].high = from.linear_high != nullptr ? from.linear_high[k] : HUGE_VAL;
    // Without any term it would pass for a function.
    for (std::size_t i = 0; i < dimension; ++i) {
      if (row[i] != 0 || i == 0) constraints[k].coefficients.push_back({i, row[i]});
    }
  }
  return constraints;
}

Outcome convert(const natevo_outcome& from, const Optimizer& search) {
  const auto numbers = [](const double* data, std::size_t count, std::string_view name) {
    detail::require(count <= std::size_t{detail::most_residuals}, name, count, "fewer");
    return count == 0 ? std::vector<double>() : std::vector(given(data, name), data + count);
  };
  Outcome outcome{.value = from.residual_count == 0 ? std::optional(from.value) : std::nullopt,
                  .residuals = numbers(from.residuals, from.residual_count, "residuals"),
                  .inequalities = numbers(from.inequalities, from.inequality_count, "inequalities"),
                  .equalities = numbers(from.equalities, from.equality_count, "equalities")};
  if (search.has_front()) outcome.values.swap(outcome.residuals);
  return outcome;
}

std::vector<Outcome> convert(const natevo_outcome* outcomes, std::size_t count,
                             const Optimizer& search) {
  std::vector<Outcome> converted;
  for (const natevo_outcome& outcome : std::span(given(outcomes, "outcomes"), count))
    converted.push_back(convert(outcome, search));
  return converted;
}

Options convert(const natevo_options& theirs, std::size_t dimension) {
  check_version(theirs, "options.size", offsetof(natevo_options, seed) + sizeof theirs.seed);
  natevo_options from{};
  std::memcpy(&from, &theirs, theirs.size);
  Options to{.maximize = from.maximize, .noisy = from.noisy};
  if (from.method != nullptr) to.method = from.method;
  if (from.sigma0 != nullptr) to.sigma0.values.assign(from.sigma0, from.sigma0 + dimension);
  if (from.low != nullptr || from.high != nullptr) to.bounds.resize(dimension);
  for (std::size_t i = 0; i < to.bounds.size(); ++i) {
    if (from.low != nullptr) to.bounds[i].low = from.low[i];
    if (from.high != nullptr) to.bounds[i].high = from.high[i];
  }
  to.constraints = linear_constraints(from, dimension);
  if (from.max_evals != 0) to.max_evals = from.max_evals;
  if (from.max_time != 0) to.max_time = from.max_time;
  if (from.popsize != 0) to.popsize = from.popsize;
  if (from.has_target) to.target = from.target;
  if (from.has_restarts) to.restarts = from.restarts;
  if (from.tol != 0) to.tol = from.tol;
  if (from.has_seed) to.seed = from.seed;
  if (from.objectives != 0) {
    detail::require(from.objectives <= std::size_t{detail::most_objectives}, "options.objectives",
                    from.objectives, detail::text("at most ", detail::most_objectives));
    to.objectives = static_cast<int>(from.objectives);
  }
  if (from.maximize_each != nullptr)
    to.maximize_each.assign(from.maximize_each, from.maximize_each + to.objectives);
  if (from.threads != 0) to.threads = from.threads;
  return to;
}

natevo_summary convert(const Summary& from) {
  return {.size = sizeof(natevo_summary),
          .fun = from.fun,
          .fun_error = from.fun_error,
          .nfev = from.nfev,
          .nit = from.nit,
          .failed_evals = from.failed_evals,
          .restarts = from.restarts,
          .seed = from.seed,
          .status = static_cast<natevo_status>(from.status),
          .success = from.success,
          .method = from.method.c_str(),
          .message = from.message.c_str(),
          .violation = from.violation};
}

/// NaNs stand for numbers that the run does not have.
void copy_out(const std::vector<double>& numbers, double* out, std::size_t count) {
  detail::require(numbers.empty() || count == numbers.size(), "count", count,
                  detail::text(numbers.size()));
  std::fill_n(out, count, std::nan(""));
  std::ranges::copy(numbers, out);
}

}  // namespace

// With C linkage these are the functions of natevo.h, whatever the namespace.
extern "C" {

natevo_error natevo_create(const double* x0, size_t dimension, const natevo_options* options,
                           natevo_optimizer** optimizer) {
  return guarded([&] {
    *given(optimizer, "optimizer") = nullptr;
    detail::require(dimension <= std::size_t{detail::most_variables}, "dimension", dimension,
                    detail::text("at most ", detail::most_variables));
    const std::span start(given(x0, "x0"), dimension);
    const Options converted = options == nullptr ? Options{} : convert(*options, dimension);
    *optimizer = new natevo_optimizer{Optimizer(start, converted)};
  });
}

void natevo_destroy(natevo_optimizer* optimizer) { delete optimizer; }

size_t natevo_dimension(const natevo_optimizer* optimizer) {
  return optimizer == nullptr ? 0 : optimizer->search.dimension();
}

size_t natevo_popsize(const natevo_optimizer* optimizer) {
  return optimizer == nullptr ? 0 : optimizer->search.popsize();
}

natevo_error natevo_ask(natevo_optimizer* optimizer, size_t first, size_t count, double* points) {
  return guarded([&] {
    Optimizer& search = given(optimizer, "optimizer")->search;
    detail::require(count <= search.popsize(), "count", count, "at most the population size");
    search.ask(first, std::span(given(points, "points"), count * search.dimension()));
  });
}

natevo_error natevo_tell(natevo_optimizer* optimizer, const double* values, size_t count) {
  return guarded([&] {
    Optimizer& search = given(optimizer, "optimizer")->search;
    const std::span numbers(given(values, "values"), count);
    if (!search.has_front()) return search.tell(numbers);
    std::vector<Outcome> outcomes(search.popsize());
    const std::size_t k =
        search.objective_count() > 0 ? search.objective_count() : count / outcomes.size();
    detail::require(count == outcomes.size() * k, "count", count,
                    "the population size times the number of objectives");
    for (std::size_t row = 0; row < outcomes.size(); ++row)
      outcomes[row].values.assign(values + row * k, values + (row + 1) * k);
    search.tell(outcomes);
  });
}

natevo_error natevo_tell_outcomes(natevo_optimizer* optimizer, const natevo_outcome* outcomes,
                                  size_t count) {
  return guarded([&] {
    Optimizer& search = given(optimizer, "optimizer")->search;
    detail::require(count == search.popsize(), "count", count, "the population size");
    search.tell(convert(outcomes, count, search));
  });
}

natevo_error natevo_suggest(natevo_optimizer* optimizer, int64_t* id, double* x, uint32_t* seed) {
  return guarded([&] {
    given(id, "id");
    given(x, "x");
    const Trial trial = given(optimizer, "optimizer")->search.suggest();
    *id = trial.id;
    std::ranges::copy(trial.x, x);
    if (seed != nullptr) *seed = trial.seed;
  });
}

natevo_error natevo_observe(natevo_optimizer* optimizer, int64_t id, const natevo_outcome* outcome,
                            const double* x) {
  return guarded([&] {
    Optimizer& search = given(optimizer, "optimizer")->search;
    search.observe(id, convert(*given(outcome, "outcome"), search),
                   {.x = {x, x == nullptr ? 0 : search.dimension()}});
  });
}

natevo_error natevo_cancel(natevo_optimizer* optimizer, int64_t id) {
  return guarded([&] { given(optimizer, "optimizer")->search.cancel(id); });
}

natevo_error natevo_pending(const natevo_optimizer* optimizer, size_t* count, size_t capacity,
                            int64_t* ids, double* points) {
  return guarded([&] {
    const std::vector<Trial> trials = given(optimizer, "optimizer")->search.pending();
    *given(count, "count") = trials.size();
    for (std::size_t i = 0; i < std::min(trials.size(), capacity); ++i) {
      if (ids != nullptr) ids[i] = trials[i].id;
      if (points != nullptr) std::ranges::copy(trials[i].x, points + i * trials[i].x.size());
    }
  });
}

natevo_error natevo_add(natevo_optimizer* optimizer, const double* points,
                        const natevo_outcome* outcomes, size_t count) {
  return guarded([&] {
    Optimizer& search = given(optimizer, "optimizer")->search;
    detail::check_size("points", count, search.dimension());
    Known known{Matrix(count, search.dimension()), convert(outcomes, count, search)};
    std::copy_n(given(points, "points"), known.points.data.size(), known.points.data.begin());
    search.add(known);
  });
}

bool natevo_stop(const natevo_optimizer* optimizer) {
  bool stop = true;
  guarded([&] { stop = given(optimizer, "optimizer")->search.stop().has_value(); });
  return stop;
}

natevo_error natevo_result(natevo_optimizer* optimizer, natevo_summary* summary, double* x) {
  return guarded([&] {
    const Optimizer& search = given(optimizer, "optimizer")->search;
    if (summary != nullptr) {
      check_version(*summary, "summary.size", offsetof(natevo_summary, violation));
      optimizer->summary = search.summary();
      natevo_summary whole = convert(optimizer->summary);
      whole.size = summary->size;
      std::memcpy(summary, &whole, whole.size);
    }
    if (x != nullptr && !search.best(std::span(x, search.dimension()))) {
      std::fill_n(x, search.dimension(), std::nan(""));
    }
  });
}

natevo_error natevo_residuals(const natevo_optimizer* optimizer, double* residuals, size_t count) {
  return guarded([&] {
    copy_out(given(optimizer, "optimizer")->search.residuals(), given(residuals, "residuals"),
             count);
  });
}

natevo_error natevo_covariance(const natevo_optimizer* optimizer, double* covariance) {
  return guarded([&] {
    const Optimizer& search = given(optimizer, "optimizer")->search;
    copy_out(search.covariance().data, given(covariance, "covariance"),
             search.dimension() * search.dimension());
  });
}

natevo_error natevo_front(const natevo_optimizer* optimizer, size_t* count, size_t capacity,
                          double* points, double* values) {
  return guarded([&] {
    const Front front = given(optimizer, "optimizer")->search.front();
    *given(count, "count") = front.x.rows;
    const std::size_t rows = std::min(front.x.rows, capacity);
    if (points != nullptr) std::copy_n(front.x.data.begin(), rows * front.x.columns, points);
    if (values != nullptr) std::copy_n(front.fun.data.begin(), rows * front.fun.columns, values);
  });
}

natevo_error natevo_save(const natevo_optimizer* optimizer, const char* path) {
  return guarded(
      [&] { given(optimizer, "optimizer")->search.save(detail::from_utf8(given(path, "path"))); });
}

natevo_error natevo_load(const char* path, natevo_optimizer** optimizer) {
  return guarded([&] {
    *given(optimizer, "optimizer") = nullptr;
    *optimizer = new natevo_optimizer{Optimizer::load(detail::from_utf8(given(path, "path")))};
  });
}

const char* natevo_last_error() { return last_error.data(); }

}  // extern "C"
}  // namespace natevo::c_interface
