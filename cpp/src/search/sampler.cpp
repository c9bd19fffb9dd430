#include "search/sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "platform/threads.hpp"
#include "shared/fields.hpp"
#include "shared/threefry.hpp"

namespace natevo::detail {
namespace {

class OriginCoordinates final : public Coordinates {
 public:
  OriginCoordinates(const Space& space, const Origin& origin, const Stream& stream, double rounding)
      : space_(space), origin_(origin), stream_(stream), rounding_(rounding) {}

  Coordinate at(Index j) const override {
    Coordinate start = space_.start(j, origin_.point[space_.variable(j)]);
    if (!origin_.spread.empty()) start.sigma = origin_.spread[j] / origin_.width;
    if (origin_.scatter) start.mean = space_.scattered(j, start.mean, random_uniform(stream_, j));
    // A spread that is lost in the rounding of the mean could never learn to grow.
    const double least = 16 * rounding_ * std::abs(start.mean);
    start.sigma = std::max(
        origin_.narrow ? std::min(start.sigma, 16 * start.resolution) : origin_.width * start.sigma,
        least);
    return start;
  }

 private:
  const Space& space_;
  const Origin& origin_;
  Stream stream_;
  double rounding_;
};

std::vector<Index> choice_counts(const Problem& problem, const Space& space) {
  std::vector<Index> counts;
  for (const Index i : space.choices())
    counts.push_back(std::ssize(std::get<Choice>(problem.variables[i].type).labels));
  return counts;
}

}  // namespace

Sampler::Sampler(const Recipe& recipe, const ArchiveView& archive, Index popsize, Index generation,
                 const Origin& origin)
    : recipe_(recipe),
      problem_(recipe.problem),
      space_(recipe.space),
      archive_(archive),
      popsize_(popsize),
      categorical_(choice_counts(problem_, space_), popsize, problem_.seed()),
      integers_(std::in_place, space_, popsize) {
  for (Index c = 0; c < categorical_.size() && !origin.scatter; ++c) {
    const Index i = space_.choices()[c];
    const bool wide = !origin.narrow && origin.width >= 1;
    if (wide && !std::get<Choice>(problem_.variables[i].type).start) continue;
    categorical_.favour(c, std::llround(origin.point[i]), wide ? 0.3 : 1.0);
  }
  strategy_ = new_strategy(generation, origin);
  survey();
}

std::unique_ptr<Strategy> Sampler::new_strategy(Index generation, const Origin& origin) const {
  if (space_.dimension() == 0) return nullptr;
  const auto first = static_cast<std::uint64_t>(generation);
  const OriginCoordinates start(
      space_, origin, {problem_.seed(), first, restart_channel},
      problem_.single_precision() ? Limits<float>::rounding : Limits<double>::rounding);
  const Setup setup{.dimension = space_.dimension(),
                    .popsize = popsize_,
                    .single_precision = problem_.single_precision(),
                    .threads = thread_count(problem_.options.threads),
                    .seed = problem_.seed(),
                    .generation = first,
                    .start = &start,
                    .box = space_.box(),
                    .archive = &archive_,
                    .distribution = problem_.distribution.get(),
                    .noisy = problem_.options.noisy};
  return std::unique_ptr<Strategy>(recipe_.plan.create(recipe_.method.settings, setup));
}

void Sampler::resize(Index popsize, Index generation) {
  popsize_ = popsize;
  categorical_.resize(popsize);
  integers_.emplace(space_, popsize);
  prepared_.reset();
  if (!strategy_) return;
  std::unique_ptr<Strategy> resized = new_strategy(generation, {problem_.x0});
  // A strategy is whole only after its first survey.
  resized->survey();
  resized->take_state(*strategy_);
  strategy_ = std::move(resized);
}

void Sampler::prepare(Index generation) {
  if (prepared_ == generation) return;
  if (strategy_) strategy_->prepare(generation);
  categorical_.prepare(generation);
  prepared_ = generation;
}

void Sampler::points(Index generation, Index first, Index count, Buffer out) {
  prepare(generation);
  std::visit([&](auto* numbers) { write_points(first, count, numbers); }, out);
}

void Sampler::positions(Index generation, std::span<const Index> rows, double* out) {
  prepare(generation);
  integers_->measure(*strategy_);
  for (const Index row : rows) {
    strategy_->position(row, out);
    integers_->round(out);
    out += space_.dimension();
  }
}

void Sampler::position(Index generation, Index row, double* out) {
  prepare(generation);
  strategy_->position(row, out);
}

void Sampler::locate(std::span<const double> point, std::span<double> position) const {
  for (Index j = 0; j < std::ssize(position); ++j)
    position[j] = space_.unfolded(j, space_.folded(j, point[space_.variable(j)]), position[j]);
}

void Sampler::replace(Index generation, Index row, std::span<const double> point,
                      std::span<const double> position, bool chosen) {
  prepare(generation);
  for (Index c = 0; c < categorical_.size(); ++c)
    categorical_.replace(row, c, point[space_.choices()[c]]);
  if (position.empty() || !strategy_) return;
  drawn_.resize(position.size());
  strategy_->position(row, drawn_.data());
  if (!std::ranges::equal(drawn_, position)) strategy_->replace(row, position.data(), chosen);
}

template <class Out>
void Sampler::write_points(Index first, Index count, Out* out) {
  if (space_.direct() && std::is_same_v<Out, float> == problem_.single_precision()) {
    strategy_->sample(first, count, out);
  } else if (problem_.single_precision()) {
    decoded_points<float>(first, count, out);
  } else {
    decoded_points<double>(first, count, out);
  }
}

template <class Scalar, class Out>
void Sampler::decoded_points(Index first, Index count, Out* out) {
  const Index d = space_.dimension();
  std::vector<Scalar> folded(d);
  for (Index row = first; row < first + count; ++row, out += problem_.size()) {
    if (strategy_) strategy_->sample(row, 1, folded.data());
    if (space_.direct()) {
      std::ranges::transform(folded, out, [](Scalar x) { return static_cast<Out>(x); });
      continue;
    }
    std::ranges::transform(problem_.x0, out,
                           [](double x) { return static_cast<Out>(static_cast<Scalar>(x)); });
    for (Index j = 0; j < d; ++j)
      out[space_.variable(j)] = static_cast<Out>(space_.value(j, folded[j]));
    for (Index c = 0; c < categorical_.size(); ++c)
      out[space_.choices()[c]] = static_cast<Out>(categorical_.pick(row, c));
  }
}

bool Sampler::update(Index generation, const Ranking& ranking) {
  prepare(generation);
  // Noise would drown the signal for the spread.
  const bool adapts_spread = !recipe_.plan.anneal && !problem_.options.noisy;
  if (strategy_ && !integers_->update(*strategy_, ranking, adapts_spread)) return false;
  categorical_.update(ranking);
  survey();
  return true;
}

Proposal Sampler::propose(double incumbent, double* position) {
  const Proposal proposal = strategy_->propose(incumbent, position);
  survey();
  return proposal;
}

void Sampler::observe(bool failed) {
  strategy_->observe(failed);
  survey();
}

void Sampler::take_in(bool at_start) {
  if (strategy_) strategy_->take_in(at_start);
  survey();
}

void Sampler::stretch(double factor) {
  if (strategy_) strategy_->stretch(0, space_.dimension(), factor);
  survey();
}

void Sampler::survey() {
  prepared_.reset();
  if (!strategy_) return;
  integers_->keep_margins(*strategy_);
  spread_ = strategy_->survey();
}

template <class Out>
void Sampler::mean(std::span<Out> out) const {
  const Index count = std::ssize(out);
  if (!space_.direct()) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Out>(problem_.x0[i]);
    for (Index c = 0; c < categorical_.size() && space_.choices()[c] < count; ++c) {
      out[space_.choices()[c]] = static_cast<Out>(categorical_.likeliest(c));
    }
  }
  // Coordinate j belongs to a variable at or after j, so no more than `count` of them matter.
  std::array<double, 256> block;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const Index end = std::min(count, space_.dimension());
  for (Index first = 0; first < end; first += std::ssize(block)) {
    const Index size = std::min(std::ssize(block), end - first);
    strategy_->mean(first, size, block.data());
    space_.fold(first, std::span(block).first(size));
    for (Index j = first; j < first + size && space_.variable(j) < count; ++j) {
      out[space_.variable(j)] = static_cast<Out>(space_.value(j, block[j - first]));
    }
  }
}

std::vector<double> Sampler::deviations() const {
  std::vector<double> coordinates(space_.dimension());
  if (strategy_) strategy_->deviations(0, space_.dimension(), coordinates.data());
  if (space_.direct()) return coordinates;

  std::vector<double> centre(problem_.size());
  std::vector<double> found(problem_.size());
  mean(std::span(centre));
  for (Index j = 0; j < space_.dimension(); ++j) {
    const Index i = space_.variable(j);
    found[i] = coordinates[j] * (space_.is_log(j) ? centre[i] : 1.0);
  }
  for (Index c = 0; c < categorical_.size(); ++c)
    found[space_.choices()[c]] = categorical_.doubt(c);
  return found;
}

void Sampler::visit(StateVisitor& visitor) {
  if (strategy_) visit_part(visitor, "method", *strategy_);
  visit_part(visitor, "choices", categorical_);
  const StateVisitor::Scope scope(visitor, "spread");
  visitor("average", spread_.average);
  visitor("width_in_resolutions", spread_.width_in_resolutions);
  visitor("extent", spread_.extent);
  visitor("one_point", spread_.one_point);
}

template void Sampler::mean(std::span<double>) const;
template void Sampler::mean(std::span<float>) const;

}  // namespace natevo::detail
