#include "natevo/optimizer.hpp"

#include <algorithm>

#include "api/checkpoint_file.hpp"
#include "api/checks.hpp"
#include "api/rows.hpp"
#include "checkpoint/records.hpp"
#include "pareto/pareto_run.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "run/saving.hpp"

namespace natevo {
namespace {

using detail::Index;

template <class Out>
void ask_rows(detail::Run& run, std::size_t first, std::span<Out> out) {
  const Index count =
      detail::checked_rows(first, out.size(), run.problem().x0.size(), run.popsize());
  run.ask(static_cast<Index>(first), count, out.data());
}

template <class Out>
std::span<Out> one_point(const detail::Run& run, std::span<Out> out) {
  detail::require(out.size() == run.problem().x0.size(), "the size of out", out.size(),
                  "the number of variables");
  return out;
}

template <class Out>
bool write_best(const detail::Run& run, std::span<Out> out) {
  one_point(run, out);
  const std::scoped_lock guard(run.guard());
  if (!run.answer().leader().quality.exists() || run.problem().has_front()) return false;
  run.answer().point(run.planner().search(), out.data());
  return true;
}

template <class Value>
void tell_rows(detail::Run& run, std::span<const Value> values, MatrixView constraints) {
  const std::vector<Constraint>& declared = run.problem().options.constraints;
  const auto rows = static_cast<std::size_t>(run.popsize());
  if (!run.ledger().asked())
    throw std::logic_error(
        "tell needs an ask before it: each generation is asked for, then told once");
  if (values.size() != rows) {
    detail::reject("tell got ", values.size(), " values, but it must get one for each of the ",
                   rows, " rows of the generation");
  }
  Matrix computed;
  if (constraints.columns == 0 && !declared.empty()) {
    computed = Matrix(rows, declared.size());
    std::vector<double> x(run.problem().x0.size());
    for (std::size_t row = 0; row < rows; ++row) {
      ask_rows(run, row, std::span(x));
      detail::call_constraints(declared, x, computed[row]);
    }
    constraints = computed;
  }
  if (constraints.columns != declared.size() ||
      (constraints.columns > 0 && constraints.rows != rows)) {
    detail::reject("tell got constraint values of shape (", constraints.rows, ", ",
                   constraints.columns, "), but they must have shape (", rows, ", ",
                   declared.size(), ")");
  }
  run.tell(values, constraints);
}

}  // namespace

Optimizer::Optimizer(const Start& x0, const Options& options)
    : run_(detail::make_run(detail::Problem(x0, options))) {
  add(options.known);
}
Optimizer::Optimizer(std::unique_ptr<detail::Run> run) : run_(std::move(run)) {}
Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

std::size_t Optimizer::dimension() const { return run_->problem().x0.size(); }
std::size_t Optimizer::popsize() const { return run_->popsize(); }
std::size_t Optimizer::equality_count() const {
  return std::ranges::count_if(run_->problem().options.constraints,
                               [](const Constraint& each) { return each.low == each.high; });
}

const std::vector<Constraint>& Optimizer::constraints() const {
  return run_->problem().options.constraints;
}
const std::vector<double>& Optimizer::x0() const { return run_->problem().x0; }
std::size_t Optimizer::constraint_count() const { return constraints().size(); }
Dtype Optimizer::dtype() const { return run_->problem().options.dtype; }
std::string_view Optimizer::method() const { return run_->method().name(); }
const std::vector<Variable>& Optimizer::variables() const { return run_->problem().variables; }

Matrix Optimizer::ask() {
  check_population_size(popsize(), dimension(), sizeof(double));
  Matrix points(popsize(), dimension());
  ask(0, std::span(points.data));
  return points;
}

void Optimizer::ask(std::size_t first, std::span<double> out) { ask_rows(*run_, first, out); }
void Optimizer::ask(std::size_t first, std::span<float> out) { ask_rows(*run_, first, out); }

bool Optimizer::asked() const { return run_->ledger().asked(); }

void Optimizer::tell(std::span<const double> values, MatrixView constraints) {
  tell_rows(*run_, values, constraints);
}

void Optimizer::tell(std::span<const Outcome> outcomes, MatrixView constraints) {
  tell_rows(*run_, outcomes, constraints);
}

std::optional<Status> Optimizer::stop() const {
  const std::scoped_lock guard(run_->guard());
  const Status status = run_->status();
  return status == Status::running ? std::nullopt : std::optional(status);
}

Result Optimizer::result() const {
  const std::scoped_lock guard(run_->guard());
  Result result{summary(),      std::vector<double>(dimension()),
                residuals(),    residual_shape(),
                mean(),         history(),
                distribution(), evaluations(),
                covariance()};
  if (!best(std::span(result.x))) result.x.clear();
  return result;
}

Matrix Optimizer::covariance() const {
  const std::scoped_lock guard(run_->guard());
  const detail::Answer& answer = run_->answer();
  if (answer.covariance().empty() || !answer.confirmed(run_->planner().search())) return {};
  Matrix found(dimension(), dimension());
  found.data = answer.covariance();
  return found;
}

std::vector<double> Result::standard_errors() const {
  std::vector<double> errors(covariance.rows);
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = std::sqrt(covariance[i][i]);
  return errors;
}

std::vector<double> Optimizer::mean() const {
  std::vector<double> found(dimension());
  mean(std::span(found));
  return found;
}

std::vector<double> Optimizer::deviations() const { return run_->sampler().deviations(); }
std::vector<double> Optimizer::residuals() const {
  return has_front() ? std::vector<double>() : run_->answer().residuals();
}
std::vector<std::size_t> Optimizer::residual_shape() const {
  const std::vector<Index>& shape = run_->problem().outputs.residual_shape();
  return {shape.begin(), shape.end()};
}
Summary Optimizer::summary() const { return run_->summary(); }
Evaluations Optimizer::evaluations() const { return run_->log().view(); }
History Optimizer::history() const { return run_->history(); }
bool Optimizer::best(std::span<double> out) const { return write_best(*run_, out); }
bool Optimizer::best(std::span<float> out) const { return write_best(*run_, out); }
void Optimizer::mean(std::span<double> out) const { run_->sampler().mean(one_point(*run_, out)); }
void Optimizer::mean(std::span<float> out) const { run_->sampler().mean(one_point(*run_, out)); }

std::unique_ptr<Distribution> Optimizer::distribution() const {
  const Distribution* current = run_->sampler().distribution();
  return current == nullptr ? nullptr : current->clone();
}

std::string Optimizer::serialize() const { return detail::serialize(*run_); }

void Optimizer::save(const std::filesystem::path& path) const {
  detail::replace_file(path, serialize());
}

Optimizer Optimizer::deserialize(std::string_view bytes, const Distribution* family) {
  return Optimizer(detail::loading_checkpoint(
      "the checkpoint", "", [&] { return detail::deserialize(bytes, family, detail::make_run); }));
}

Optimizer Optimizer::load(const std::filesystem::path& path, const Distribution* family) {
  const std::string bytes = detail::read_file(path, detail::checkpoint_signature);
  return Optimizer(detail::loading_checkpoint(detail::to_utf8(path), "", [&] {
    return detail::deserialize(bytes, family, detail::make_run);
  }));
}

void check_population_size(std::size_t rows, std::size_t columns, std::size_t element_size) {
  detail::check_size("an array", rows, columns, element_size,
                     "; ask for a range of rows at a time");
}

}  // namespace natevo
