#include "problem/space.hpp"

#include <algorithm>
#include <cmath>

#include "shared/backend.hpp"
#include "shared/fields.hpp"

namespace natevo::detail {
namespace {

/// range > dwarfing * max(|x0|, 1): such bounds stand for open ends, and say nothing of the scale.
constexpr double dwarfing = 1e6;
/// A start or a sigma0 above this says how far away the optimum may be, not how coarse it is.
constexpr double coarsest_unit = 1e3;
/// resolution = max(finest * unit, tol * scale / resolutions_in_tol / 10): a search aims a digit
/// beyond tol, since its error is several times its spread.
constexpr double finest = 1e-13;
/// The median of |z| for a standard normal z.
constexpr double median_normal_size = 0.6745;

/// Up to 1024 entries from all over x0, without its zeros.
std::vector<double> some_entries(const std::vector<double>& x0) {
  std::vector<double> entries;
  for (std::size_t i = 0; i < x0.size(); i += 1 + x0.size() / 1024) {
    if (x0[i] != 0) entries.push_back(x0[i]);
  }
  return entries;
}

double median_size(std::vector<double> entries) {
  if (entries.empty()) return 0;
  const auto middle = entries.begin() + std::ssize(entries) / 2;
  std::ranges::nth_element(entries, middle, {}, [](double x) { return std::abs(x); });
  return std::abs(*middle);
}

/// Many entries, with either sign about as often: random draws, such as the weights of a network.
bool look_drawn(const std::vector<double>& entries) {
  const Index negative = std::ranges::count_if(entries, [](double x) { return x < 0; });
  const Index count = std::ssize(entries);
  return count > 100 && 3 * std::min(negative, count - negative) > count;
}

/// The floats that lie within a range.
Range float_range(Range range) {
  const auto inward = [](double bound, float direction) -> double {
    if (std::abs(bound) > std::numeric_limits<float>::max()) return bound * HUGE_VAL;
    const auto near = static_cast<float>(bound);
    return (near - bound) * direction < 0 ? std::nextafter(near, direction) : near;
  };
  const Range inner{inward(range.low, HUGE_VALF), inward(range.high, -HUGE_VALF)};
  const double nearest = static_cast<float>(range.low);
  return inner.low <= inner.high ? inner : Range{nearest, nearest};
}

Range effective_bounds(const Problem& problem, Index i) {
  const Range bounds = problem.bounds(i);
  return problem.single_precision() && !problem.options.bounds.empty() ? float_range(bounds)
                                                                       : bounds;
}

}  // namespace

Space::Space(const Problem& problem) : problem_(problem) {
  const std::vector<double> entries = some_entries(problem.x0);
  typical_start_ = median_size(entries);
  // With bounds, the scale also shapes the fold in which a checkpoint's state lies.
  drawn_start_ = problem.options.bounds.empty() && look_drawn(entries);
  const auto is_choice = [&](Index i) {
    return !problem.variables.empty() && std::holds_alternative<Choice>(problem.variables[i].type);
  };
  dimension_ = problem.size();
  if (problem.options.bounds.empty()) return;

  for (Index i = 0; i < problem.size(); ++i) {
    const auto [low, high] = effective_bounds(problem, i);
    if (low == high) continue;
    (is_choice(i) ? choices_ : variables_).push_back(i);
    bounded_ = bounded_ || std::isfinite(low) || std::isfinite(high);
  }
  dimension_ = std::ssize(variables_);
  direct_ = problem.variables.empty() && dimension_ == problem.size();
  if (direct_) variables_ = {};
  for (Index j = 0; j < dimension_ && !problem.variables.empty(); ++j) {
    const auto& type = problem.variables[variable(j)].type;
    const auto* integer = std::get_if<Integer>(&type);
    kinds_.push_back({problem.bounds(variable(j)), integer != nullptr,
                      integer != nullptr ? integer->log : std::get<Real>(type).log});
    if (integer != nullptr) integers_.push_back(j);
  }
}

double Space::folded(Index j, double value) const { return is_log(j) ? std::log(value) : value; }

double Space::value(Index j, double folded) const {
  if (kinds_.empty()) return folded;
  const auto [low, high] = kinds_[j].bounds;
  const double value =
      is_log(j) ? std::min(std::exp(folded), std::numeric_limits<double>::max()) : folded;
  // Adding 0 turns a rounded -0 into 0.
  return std::clamp(is_integer(j) ? std::round(value) + 0.0 : value, low, high);
}

double Space::unfolded(Index j, double folded) const {
  const auto [low, high] = range(j);
  const double a = margin(j);
  if (folded < low + a) return low - a + 2 * std::sqrt(a * std::max(folded - low, 0.0));
  if (folded > high - a) return high + a - 2 * std::sqrt(a * std::max(high - folded, 0.0));
  return folded;
}

double Space::unfolded(Index j, double folded, double near) const {
  const auto [low, high] = range(j);
  const double y = unfolded(j, folded);
  if (!std::isfinite(high - low)) {
    const double fold = std::clamp(near, low - margin(j), high + margin(j));
    return fold == near ? y : 2 * fold - y;
  }
  const double centre = (low + high) / 2;
  const double width = high - low + 2 * margin(j);
  const double folds = std::round((near - centre) / width);
  return folds * width + (std::fmod(folds, 2) == 0 ? y : 2 * centre - y);
}

std::vector<double> Space::decode(std::span<const double> position) const {
  std::vector<double> coordinates(position.begin(), position.end());
  fold(0, coordinates);
  std::vector<double> point = problem_.x0;
  for (Index j = 0; j < dimension_; ++j)
    point[variable(j)] = representable(variable(j), value(j, coordinates[j]));
  return point;
}

void Space::encode(std::span<const double> point, double* position) const {
  for (Index j = 0; j < dimension_; ++j) position[j] = start(j, point[variable(j)]).mean;
}

bool Space::holds(std::span<const double> point) const {
  for (Index i = 0; i < problem_.size(); ++i) {
    const auto [low, high] = problem_.bounds(i);
    const bool real =
        problem_.variables.empty() || std::holds_alternative<Real>(problem_.variables[i].type);
    const double x = point[i];
    // In float32 a pinned value is rounded.
    const bool within = (x >= low && x <= high) || x == representable(i, x);
    if (!(std::isfinite(x) && within && (real || x == std::round(x)))) return false;
  }
  for (Index j = 0; j < std::ssize(kinds_); ++j) {
    if (is_log(j) && !(point[variable(j)] > 0)) return false;
  }
  return true;
}

double Space::representable(Index i, double value) const {
  const auto [low, high] = effective_bounds(problem_, i);
  return std::clamp<double>(problem_.single_precision() ? static_cast<float>(value) : value, low,
                            high);
}

Range Space::range(Index j) const {
  const auto [low, high] = effective_bounds(problem_, variable(j));
  // The end values of an integer get as wide a share as the others.
  const double half = is_integer(j) ? 0.5 : 0.0;
  return {folded(j, low - half), folded(j, high + half)};
}

bool Space::range_gives_scale(Index j) const {
  const auto [low, high] = range(j);
  const double largest = problem_.single_precision() ? 1e24 : 1e120;
  const double size = std::max(std::abs(problem_.x0[variable(j)]), 1.0);
  return high - low < std::min(dwarfing * size, largest);
}

double Space::given_sigma(Index j) const {
  const Index i = variable(j);
  const std::vector<double>& given = problem_.options.sigma0.values;
  if (!given.empty()) return given[given.size() > 1 ? i : 0];

  const double largest = problem_.single_precision() ? 1e24 : 1e120;
  const auto [low, high] = range(j);
  if (range_gives_scale(j)) return std::max((high - low) / 4, 1 / largest);
  const double size = std::abs(problem_.x0[i]);
  // The size of a draw is luck. A search that took it for a unit would shake a network's largest
  // weights until their units saturate, and hardly move the others.
  if (drawn_start_ && typical_start_ >= 1 / largest)
    return std::max(typical_start_ / median_normal_size, size / 10) / 2;
  if (is_log(j) || size < 1 / largest) return 1;
  // Among n entries of one scale, the smallest is about 1/n of the median by chance alone. But a
  // short x0 was typed entry by entry, and each size is meant.
  const bool by_chance =
      problem_.size() > 20 && size * 10 * static_cast<double>(problem_.size()) >= typical_start_;
  return (by_chance ? std::max(size, typical_start_) : size) / 2;
}

bool Space::sigma_is_doubtful(Index j) const {
  return problem_.options.sigma0.values.empty() && !range_gives_scale(j) && given_sigma(j) < 1e-6;
}

double Space::sigma(Index j) const {
  const auto found = std::ranges::find(widened_, j);
  return given_sigma(j) * widening_ *
         (found == widened_.end() ? 1.0 : widened_by_[found - widened_.begin()]);
}

void Space::widen(Index j, double factor) {
  if (widened_.empty() || widened_.back() != j) {
    widened_.push_back(j);
    widened_by_.push_back(1);
  }
  widened_by_.back() *= factor;
}

double Space::margin(Index j) const {
  const auto [low, high] = range(j);
  const double least =
      problem_.single_precision() ? Limits<float>::narrowest : Limits<double>::narrowest;
  return std::max(std::min((high - low) / 20, given_sigma(j)), least);
}

double Space::first_scale(Index j) const {
  // An optimum at 0 has no scale of its own, so the finer of the user's two hints stands in.
  const double size = is_log(j) ? 0.0 : std::abs(problem_.x0[variable(j)]);
  return std::min(size > 0 ? size : 1.0, given_sigma(j));
}

double Space::scale(Index j, double value) const {
  if (is_log(j)) return first_scale(j) * value;
  const double travelled = std::abs(value - problem_.x0[variable(j)]);
  return std::min(std::max(std::abs(value), std::min(first_scale(j), coarsest_unit)),
                  std::max(travelled, given_sigma(j)));
}

Coordinate Space::start(Index j, double value) const {
  const double y = bounded_ ? unfolded(j, folded(j, value)) : folded(j, value);
  const double resolution = std::max(finest * std::min(first_scale(j), coarsest_unit),
                                     problem_.tol() * first_scale(j) / resolutions_in_tol / 10);
  const double least =
      problem_.single_precision() ? Limits<float>::narrowest : Limits<double>::narrowest;
  // A margin keeps an integer wide on purpose, so it has no say in convergence.
  return {y, sigma(j), is_integer(j) ? HUGE_VAL : std::max(resolution, 2 * least)};
}

double Space::scattered(Index j, double mean, double u) const {
  const auto [low, high] = range(j);
  const double width = 4 * sigma(j);
  const bool whole_range = problem_.options.sigma0.values.empty() && width >= high - low;
  return whole_range ? low + u * (high - low) : mean + (u - 0.5) * width;
}

template <class Scalar>
const Box<Scalar>* Space::build_box(BoxStore<Scalar>& store) const {
  if (!store.numbers.empty()) return &store.box;
  const Index d = dimension_;
  store.numbers.resize(static_cast<std::size_t>(7 * d));
  Scalar* const at = store.numbers.data();
  for (Index j = 0; j < d; ++j) {
    const auto [low, high] = range(j);
    const double a = margin(j);
    const double period = 2 * (high - low + 2 * a);
    const bool repeats = period < Limits<Scalar>::farthest;
    Index row = 0;
    for (const double number : {low, high, a, 0.25 / a, repeats ? low / 2 + high / 2 : 0.0,
                                repeats ? period : 0.0, repeats ? 1 / period : 0.0}) {
      at[row++ * d + j] = static_cast<Scalar>(number);
    }
  }
  store.box = {at, at + d, at + 2 * d, at + 3 * d, at + 4 * d, at + 5 * d, at + 6 * d};
  return &store.box;
}

const void* Space::box() const {
  if (!bounded_ || dimension_ == 0) return nullptr;
  if (problem_.single_precision()) return build_box(box32_);
  return build_box(box64_);
}

void Space::fold(Index first, std::span<double> coordinates) const {
  if (!box64_.numbers.empty())
    backend().fold64(box64_.box, first, std::ssize(coordinates), coordinates.data());
  if (box32_.numbers.empty()) return;
  std::vector<float> narrow(coordinates.begin(), coordinates.end());
  backend().fold32(box32_.box, first, std::ssize(narrow), narrow.data());
  std::ranges::copy(narrow, coordinates.begin());
}

void Space::visit(StateVisitor& visitor) {
  visitor("widening", widening_);
  visit_sized(visitor, "widened", widened_);
  widened_by_.resize(widened_.size());
  visit_fixed(visitor, "widened_by", widened_by_);
}

}  // namespace natevo::detail
