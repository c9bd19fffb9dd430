// Saves and loads a run. A change to what any visit() lists, here or in a method, needs a new
// format version and a migration (docs/checkpoints.md).
#include "run/errors.hpp"
#include "run/records.hpp"
#include "run/run.hpp"

namespace natevo::detail {

void Run::visit(StateVisitor& visitor) {
  visitor.counter("generation", generation_);
  visitor.counter("evaluations", evaluations_);
  visitor.counter("failures", failures_);
  visitor.counter("restarts_made", restarts_);
  shares_.visit(visitor);
  space_.visit(visitor);
  search_->visit(visitor);
  monitor_->visit(visitor);
  recheck_.visit(visitor);
  noise_.visit(visitor);
  lagrangian_->visit(visitor);
  visitor.counter("blind", blind_);
  visitor("informed", informed_);
  visitor.counter("steered", steered_);
  visit_enum(visitor, "verdict", verdict_, Verdict::singular);

  current_.visit(visitor);
  extra_.visit(visitor);
  visitor("asked", asked_);
  opening_.visit(visitor);
  best_.visit(visitor);
  visit_sized(visitor, "best_point", best_point_);
  expect_consistent(current_.size() == search_->popsize(), "values");
  expect_consistent(problem_.options.noisy ? !opening_.wants_point()
                                           : extra_.size() <= Index{opening_.wants_point()},
                    "opening_stage");
  expect_consistent(best_point_.size() == (best_.exists() ? problem_.x0.size() : 0) &&
                        (best_.exists() || !opening_.needs_best()),
                    "best_point");
  visitor("incumbent", incumbent_);
  visitor("confirmed_from", confirmed_from_);
  recent_.quality.visit(visitor);
  visitor("recent_error", recent_.error);
  visitor("best_error", best_error_);
  visit_sized(visitor, "recent_sample", recent_sample_);
  visit_sized(visitor, "best_sample", best_sample_);
  expect_consistent(!recent_.quality.exists() || recent_sample_.size() == problem_.x0.size(),
                    "recent_sample");
  expect_consistent(best_sample_.size() == (problem_.options.noisy ? best_point_.size() : 0),
                    "best_sample");
  visit_enum(visitor, "repeated", repeated_, Repeated::sample);
  visitor("refuted", refuted_);
  history_.visit(visitor);

  double seconds = elapsed();
  visitor("seconds", seconds);
  if (visitor.loading()) earlier_seconds_ = seconds;
}

std::string Run::serialize() {
  RecordWriter writer;
  problem_.visit_identity(writer);
  problem_.visit_limits(writer);
  // What "auto" and the defaults came to, so that later changes to those rules leave a run alone.
  visit_method(writer, "chosen_method", method_);
  Index popsize = search_->popsize();
  writer.index("current_popsize", popsize, most_popsize);
  visit(writer);
  return writer.finish();
}

std::unique_ptr<Run> Run::load(RecordReader& reader, Problem problem) {
  Method method;
  visit_method(reader, "chosen_method", method);
  Index popsize = 0;
  reader.index("current_popsize", popsize, most_popsize);
  // Every row has a value in the file, so a small file cannot ask for a huge population.
  expect_consistent(popsize > 0 && popsize <= reader.bytes_left() / 8, "current_popsize");
  check_settings(method);
  std::unique_ptr<Run> run(new Run(std::move(problem), method, popsize));
  run->visit(reader);
  reader.expect_end();
  run->check_time();
  return run;
}

std::unique_ptr<Run> Run::deserialize(std::string_view bytes, const Distribution* family) {
  RecordReader reader(bytes);
  Problem problem;
  if (family != nullptr) problem.distribution = family->clone();
  problem.visit_identity(reader);
  problem.visit_limits(reader);
  problem.check();
  return load(reader, std::move(problem));
}

std::unique_ptr<Run> Run::resume(std::string_view bytes, Problem problem, bool seed_given) {
  RecordReader reader(bytes);
  RecordWriter writer;
  problem.visit_identity(writer);
  const std::string identity = writer.finish();
  const std::optional<std::string> difference = RecordReader(identity).first_difference(reader);
  // The seed is the last part of the identity.
  if (difference && (seed_given || difference != "seed")) {
    throw CheckpointError(text("it belongs to another problem, with a different ", *difference));
  }
  Problem saved;
  saved.distribution = problem.distribution;
  saved.visit_identity(reader);
  saved.visit_limits(reader);
  problem.options.seed = saved.options.seed;
  std::unique_ptr<Run> run = load(reader, std::move(problem));
  // A run that had ended may now have a budget for more.
  run->restart_if_allowed();
  return run;
}

}  // namespace natevo::detail
