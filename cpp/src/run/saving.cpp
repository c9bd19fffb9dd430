#include "run/saving.hpp"

#include "checkpoint/records.hpp"
#include "shared/errors.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

Problem load_problem(RecordReader& reader, std::shared_ptr<const Distribution> family) {
  Problem problem;
  problem.distribution = std::move(family);
  problem.visit_identity(reader);
  problem.visit_limits(reader);
  return problem;
}

std::unique_ptr<Run> load_run(RecordReader& reader, Problem problem, RunMaker& make) {
  problem.outputs = Outputs(problem.options);
  visit_part(reader, "outputs", problem.outputs);
  Method method;
  visit_method(reader, "chosen_method", method);
  check_settings(method);
  Index popsize = 0;
  reader.index("popsize", popsize, most_popsize);
  // Every row has a value in the file, so a small file cannot ask for a huge population.
  expect_consistent(popsize > 0 && popsize == reader.count_of("ledger/generation/values", 0),
                    "popsize");
  expect_consistent(popsize * problem.outputs.residual_count() ==
                            reader.count_of("ledger/generation/residuals", 0) &&
                        popsize * problem.outputs.constraint_count() ==
                            reader.count_of("ledger/generation/constraints", 0),
                    "outputs");
  auto run = make(std::move(problem), method, popsize);
  run->visit(reader);
  reader.expect_all_read();
  return run;
}

std::string identity_of(Problem& problem) {
  RecordWriter writer;
  problem.visit_identity(writer);
  return writer.finish();
}

void expect_same_problem(Problem& given, Problem& saved) {
  // Both pass through today's fields, so that one that the file lacks compares by its default.
  const std::string ours = identity_of(given);
  const std::string theirs = identity_of(saved);
  const std::optional<std::string> path = RecordReader(ours).first_difference(RecordReader(theirs));
  if (!path) return;
  std::string_view field = std::string_view(*path).substr(std::string_view("problem/").size());
  if (field.ends_with("/name") || field.ends_with("/count"))
    field = field.substr(0, field.rfind('/'));
  throw CheckpointError(text("it belongs to another problem, with a different ", field));
}

}  // namespace

std::unique_ptr<Run> make_plain_run(Problem problem, const Method& chosen, Index popsize) {
  expect_consistent(!problem.has_front(), "objectives");
  return std::make_unique<Run>(std::move(problem), chosen, popsize);
}

std::string serialize(Run& run) {
  const std::scoped_lock guard(run.guard());
  RecordWriter writer;
  // Only loading writes through these.
  auto& problem = const_cast<Problem&>(run.problem());
  problem.visit_identity(writer);
  problem.visit_limits(writer);
  visit_part(writer, "outputs", problem.outputs);
  // What "auto" and the defaults came to, so that later changes to those rules leave a run alone.
  Method method = run.method();
  visit_method(writer, "chosen_method", method);
  Index popsize = run.popsize();
  writer.index("popsize", popsize, most_popsize);
  run.visit(writer);
  return writer.finish();
}

std::unique_ptr<Run> deserialize(std::string_view bytes, const Distribution* family,
                                 RunMaker& make) {
  RecordReader reader(bytes);
  Problem problem = load_problem(reader, family == nullptr ? nullptr : family->clone());
  problem.check();
  return load_run(reader, std::move(problem), make);
}

std::unique_ptr<Run> resume(std::string_view bytes, Problem problem, bool seed_given,
                            RunMaker& make) {
  RecordReader reader(bytes);
  bool wants_more_digits = false;
  {
    Problem saved = load_problem(reader, problem.distribution);
    if (!seed_given) problem.options.seed = saved.options.seed;
    // Python works out a sigma0 for some starts, and which ones may change between versions.
    if (problem.options.sigma0.values.empty() &&
        saved.options.sigma0.values.size() == problem.x0.size())
      problem.options.sigma0 = saved.options.sigma0;
    if (problem.options.constraint_tolerance == Outputs::loosest_tolerance &&
        !saved.options.constraint_tolerance)
      saved.options.constraint_tolerance = Outputs::loosest_tolerance;
    // Format 1 knew linear constraints only by their limits.
    const bool has_coefficients = reader.count_of("problem/coefficients/rows", -1) >= 0;
    for (std::size_t k = 0;
         k < std::min(saved.options.constraints.size(), problem.options.constraints.size()) &&
         !has_coefficients;
         ++k)
      saved.options.constraints[k].coefficients = problem.options.constraints[k].coefficients;
    expect_same_problem(problem, saved);
    wants_more_digits = problem.tol() < saved.tol();
  }
  std::unique_ptr<Run> run = load_run(reader, std::move(problem), make);
  if (wants_more_digits) run->doubt_answer();
  run->restart_if_allowed();
  return run;
}

}  // namespace natevo::detail
