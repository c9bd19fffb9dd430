// Format 1 knew its records by position, and repeated their names. This file is frozen: it uses no
// constant or type of the run, and a later format gets an upgrade of its own that follows this one.
#include "checkpoint/format_1.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

class Upgrade {
 public:
  explicit Upgrade(std::span<const Record> old) : rest_(old) {}

  Records finish() && {
    problem();
    method("chosen_method", "chosen_method/", "current_popsize");
    move("current_popsize", "popsize");
    move("generation", "ledger/generation_number");
    if (is_set(move("evaluations", "budget/evaluations"))) {
      for (const char* name : {"residuals", "inequalities", "equalities"})
        add(text("outputs/", name), Type::int64, bytes_of<std::int64_t>(0));
    }
    move("failures", "budget/failures");
    move("restarts_made", "planner/restarts");
    move_until("widening", "planner/shares/");
    move_all("space/", {"widening", "widened", "widened_by"});
    search();
    const std::string_view verdict = move("verdict", "planner/verdict");
    ledger();
    answer(verdict);
    move("history", "history/rows");
    move("history_stride", "history/stride");
    move_until("seconds", "history/");
    move("seconds", "budget/seconds");
    expect_consistent(rest_.empty(), "seconds");
    return std::move(records_);
  }

 private:
  using Type = StateVisitor::Type;

  bool next_is(std::string_view name) const { return !rest_.empty() && rest_[0].path == name; }

  const Record& take(const char* name) {
    expect_consistent(next_is(name), name);
    const Record& record = rest_[0];
    rest_ = rest_.subspan(1);
    return record;
  }

  std::string_view move(const char* name, std::string path) {
    const Record& record = take(name);
    records_.list.push_back({std::move(path), record.type, record.payload});
    return record.payload;
  }

  void move_all(const std::string& folder, std::initializer_list<const char*> names) {
    for (const char* name : names) move(name, folder + name);
  }

  /// The records before `end` keep their names, less a prefix that stood for the folder.
  void move_until(const char* end, const std::string& folder, std::string_view prefix = "") {
    while (!next_is(end)) {
      expect_consistent(!rest_.empty(), end);
      const std::string& name = rest_[0].path;
      move(name.c_str(), folder + name.substr(name.starts_with(prefix) ? prefix.size() : 0));
    }
  }

  void drop_until(const char* end) {
    for (; !next_is(end); rest_ = rest_.subspan(1)) expect_consistent(!rest_.empty(), end);
  }

  void add(std::string path, Type type, std::string payload) {
    records_.list.push_back(
        {std::move(path), type, records_.made.emplace_back(std::move(payload))});
  }

  template <class Number>
  static std::string bytes_of(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
  }

  static bool is_set(std::string_view number) {
    return number.find_first_not_of('\0') != std::string_view::npos;
  }

  void method(const char* name, const std::string& folder, const char* end) {
    move(name, folder + "name");
    move_until(end, folder);
  }

  void problem() {
    move("variables", "problem/variables/count");
    for (Index i = 0; next_is("variable name"); ++i) {
      const std::string folder = text("problem/variables/", i, "/");
      move("variable name", folder + "name");
      move("variable type", folder + "type");
      if (next_is("choices")) move("choices", folder + "choices/count");
      for (Index k = 0; next_is("choice"); ++k)
        move("choice", text(folder, "choices/", k, "/name"));
      move_until("variable start", folder, "variable ");
      move("variable start", folder + "start");
    }
    move_all("problem/", {"x0", "distribution"});
    method("method", "problem/method/", "sigma0");
    move_all("problem/", {"sigma0", "bounds"});
    constraint_limits_ = move("constraints", "problem/constraints");
    // It did not tell the default from a given 1e-8. Large sizes keep that tolerance as it was.
    const std::string_view tolerance = take("constraint_tolerance").payload;
    add("problem/constraint_tolerance", Type::float64,
        std::string(tolerance == bytes_of(1e-8) ? "" : tolerance));
    std::string sizes;
    for (std::size_t at = 0; at < constraint_limits_.size(); at += 16) sizes += bytes_of(1e6);
    add("outputs/constraint_sizes", Type::float64, std::move(sizes));
    move("maximize", "problem/maximize");
    noisy_ = is_set(move("noisy", "problem/noisy"));
    move_all("problem/", {"popsize", "dtype", "seed"});
    move_all("limits/", {"max_evals", "max_time", "target", "restarts"});
    move("threads + 1", "limits/threads_plus_one");
  }

  void search() {
    std::string_view merits;
    while (!next_is("probabilities")) {
      expect_consistent(!rest_.empty(), "probabilities");
      const std::string& name = rest_[0].path;
      if (name == "archive_points") {
        move("archive_points", "archive/points");
        merits = take("archive_values").payload;
        add("search/method/remembered", Type::int64,
            bytes_of<std::int64_t>(std::ssize(merits) / 8));
      } else {
        move(name.c_str(), "search/method/" + name);
      }
    }
    move_until("average_deviation", "search/choices/");
    move("average_deviation", "search/spread/average");
    move("coarseness", "search/spread/width_in_resolutions");
    move("reach", "search/spread/extent");
    move("one_point", "search/spread/one_point");
    move_until("streak_low", "search/judge/");
    // The streaks and the records of stagnation are advice, and start afresh.
    drop_until("noise_age");
    if (noisy_) {
      move("noise_age", "search/noise/age");
      move("noise_rebuffs", "search/noise/needless_widenings");
      move_until("multipliers", "search/noise/", "noise_");
    }
    drop_until("multipliers");
    move_until("kept_values", "search/merit/");
    const std::string_view values = take("kept_values").payload;
    archive(merits, values, take("kept_constraints").payload);
    move("blind", "search/scan/blind_generations");
    move("informed", "search/scan/informed");
    move("steered", "search/steered");
  }

  /// The method kept merits. Under constraints the outcomes behind the latest were kept elsewhere.
  void archive(std::string_view merits, std::string_view values, std::string_view constraints) {
    const std::size_t columns = constraint_limits_.size() / 16;
    expect_consistent(constraints.size() == values.size() * columns && merits.size() % 8 == 0 &&
                          values.size() % 8 == 0,
                      "kept_constraints");
    const std::size_t known = std::min(merits.size(), values.size());
    // A merit with no outcome behind it stands as the value of a feasible point.
    std::string feasible;
    for (std::size_t k = 0; k < columns; ++k) {
      std::array<double, 2> limits{};
      std::memcpy(limits.data(), &constraint_limits_[16 * k], 16);
      feasible += bytes_of(std::min(std::max(0.0, limits[0]), limits[1]));
    }
    constexpr std::size_t most_bytes = std::size_t{1} << 28U;
    expect_consistent((merits.size() - known) * columns <= most_bytes, "kept_constraints");
    std::string all_constraints;
    for (std::size_t at = known; at < merits.size(); at += 8) all_constraints += feasible;
    all_constraints += constraints.substr(constraints.size() - known * columns);
    add("archive/values", Type::float64,
        text(merits.substr(0, merits.size() - known), values.substr(values.size() - known)));
    add("archive/constraints", Type::float64, std::move(all_constraints));
  }

  void ledger() {
    for (const std::string folder : {"ledger/generation/", "ledger/extra/"}) {
      move("values", folder + "values");
      move("constraint_values", folder + "constraints");
    }
    move("asked", "ledger/asked");
    move_until("value", "planner/opening/", "opening_");
  }

  void answer(std::string_view verdict) {
    const std::string_view value = move("value", "answer/kept/value");
    move_all("answer/kept/", {"violation", "feasible"});
    move("best_point", "answer/kept_point");
    move("incumbent", "planner/incumbent");
    // A run whose last search had converged was a success, wherever its best point lay.
    std::string_view confirmed = take("confirmed_from").payload;
    if (confirmed == bytes_of(HUGE_VAL)) confirmed = "";
    if (verdict == bytes_of<std::int64_t>(1)) confirmed = value;
    add("answer/confirmed_down_to", Type::float64, std::string(confirmed));
    if (!noisy_) return drop_until("history");
    move_all("answer/recent/", {"value", "violation", "feasible"});
    move("recent_error", "answer/recent_error");
    move("best_error", "answer/kept_error");
    move("recent_sample", "answer/recent_sample");
    move("best_sample", "answer/kept_sample");
    move_all("answer/", {"repeated", "refuted"});
    add("answer/search_ended", Type::int64, bytes_of<std::int64_t>(is_set(verdict) ? 1 : 0));
  }

  std::span<const Record> rest_;
  Records records_;
  std::string_view constraint_limits_;
  bool noisy_ = false;
};

}  // namespace

Records upgrade_format_1(std::span<const Record> old) { return Upgrade(old).finish(); }

}  // namespace natevo::detail
