// Objectives and helpers that the tests share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <natevo/natevo.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace support {

using Point = std::span<const double>;
using Vector = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The optimum is 0, at (1, ..., 1).
inline double sphere(Point x) {
  double sum = 0;
  for (const double entry : x) sum += (entry - 1) * (entry - 1);
  return sum;
}

inline double rastrigin(Point x) {
  double sum = 0;
  for (const double entry : x)
    sum += entry * entry + 10 * (1 - std::cos(6.283185307179586 * entry));
  return sum;
}

/// Taken from the library's own list, so that a new method is tested without a change here.
inline std::vector<natevo::Method> all_methods() {
  return []<class... Each>(const std::variant<natevo::Auto, Each...>& /*tag*/) {
    return std::vector<natevo::Method>{natevo::Method(Each{})...};
  }(natevo::Settings());
}

inline std::vector<natevo::Method> float32_methods() {
  return {"snes", "r1nes", "crfmnes", "pgpe", "openai-es", "lm-nes"};
}

inline std::vector<natevo::Variable> mixed_variables() {
  return {{"rate", natevo::Real{.low = 1e-6, .high = 1, .log = true}},
          {"layers", natevo::Integer{.low = 1, .high = 8}},
          {"kernel", natevo::Choice{.labels = {"linear", "rbf", "poly"}}},
          {"shift", natevo::Real{.low = -5, .high = 5}}};
}

/// The optimum is 0, at rate 1e-3, 8 layers, "poly" and shift 1.
inline double mixed_objective(Point x) {
  return std::pow(std::log10(x[0]) + 3, 2) + (8 - x[1]) + (x[2] == 2 ? 0 : 1) + sphere(x.last(1));
}

inline Vector evaluate(const natevo::Objective& objective, const natevo::Matrix& points) {
  Vector values(points.rows);
  for (std::size_t i = 0; i < points.rows; ++i) values[i] = objective(points[i]);
  return values;
}

/// Runs generations of ask and tell, with x[0] as the value of every constraint, and returns all
/// the points.
inline Vector advance(natevo::Optimizer& optimizer, const natevo::Objective& objective,
                      int generations) {
  Vector seen;
  for (int generation = 0; generation < generations; ++generation) {
    const natevo::Matrix points = optimizer.ask();
    natevo::Matrix constraints(points.rows, optimizer.constraint_count());
    for (std::size_t i = 0; i < points.rows; ++i) std::ranges::fill(constraints[i], points[i][0]);
    optimizer.tell(evaluate(objective, points), constraints);
    seen.insert(seen.end(), points.data.begin(), points.data.end());
  }
  return seen;
}

inline bool all_finite(Point numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

inline bool same(const natevo::Result& a, const natevo::Result& b) {
  return a.x == b.x && a.fun == b.fun && a.mean == b.mean && a.nfev == b.nfev && a.nit == b.nit &&
         a.restarts == b.restarts && a.status == b.status;
}

/// A user's own family: independent logistic variables. The parameters are the locations, then the
/// logarithms of the scales.
class Logistic : public natevo::Distribution {
 public:
  explicit Logistic(std::size_t dimension) : d_(dimension), theta_(2 * dimension) {}

  std::unique_ptr<natevo::Distribution> clone() const override {
    return std::make_unique<Logistic>(*this);
  }
  Vector parameters() const override { return theta_; }
  void set_parameters(Point theta) override { theta_.assign(theta.begin(), theta.end()); }

  natevo::Matrix sample(std::size_t count, std::uint64_t seed) const override {
    natevo::Matrix points(count, d_);
    for (std::size_t i = 0; i < points.data.size(); ++i) {
      seed = seed * 6364136223846793005U + 1442695040888963407U;
      const double u = (static_cast<double>(seed >> 12U) + 0.5) * 0x1p-52;
      points.data[i] = theta_[i % d_] + scale(i % d_) * std::log(u / (1 - u));
    }
    return points;
  }

  natevo::Matrix score(natevo::MatrixView points) const override {
    natevo::Matrix scores(points.rows, 2 * d_);
    for (std::size_t i = 0; i < points.rows; ++i) {
      for (std::size_t j = 0; j < d_; ++j) {
        const double z = (points[i][j] - theta_[j]) / scale(j);
        scores[i][j] = std::tanh(z / 2) / scale(j);
        scores[i][d_ + j] = z * std::tanh(z / 2) - 1;
      }
    }
    return scores;
  }

 private:
  double scale(std::size_t j) const { return std::exp(theta_[d_ + j]); }

  std::size_t d_;
  Vector theta_;
};

/// An empty folder that is removed afterwards.
class Folder {
 public:
  Folder() {
    do {
      // No single code page of Windows has both of these letters.
      path_ = std::filesystem::temp_directory_path() / u8"natevo-\u00e9\u03c3-";
      path_ += std::to_string(std::random_device()());
    } while (!std::filesystem::create_directory(path_));
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const char* name) const { return path_ / name; }
  auto file_count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::filesystem::path path_;
};

inline std::string read(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

inline void write(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace support
