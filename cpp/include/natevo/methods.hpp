// The settings of each method. An empty optional stands for a default that depends on the problem.
// `fields` lists a method's settings for the checks, the checkpoint and the Python bindings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <variant>

namespace natevo {

/// What a numeric setting may be, apart from finite.
enum class Sign : std::uint8_t { positive, non_negative };

/// What the update weighs the samples by: utilities of their ranks, or their values as they are.
enum class Shaping : std::uint8_t { rank, raw };
constexpr std::array<std::string_view, 2> names_of(Shaping /*tag*/) { return {"rank", "raw"}; }

/// How PGPE turns a gradient into a step of the mean.
enum class StepRule : std::uint8_t { clipup, adam };
constexpr std::array<std::string_view, 2> names_of(StepRule /*tag*/) { return {"clipup", "adam"}; }

/// A method chosen from the problem.
struct Auto {
  static constexpr std::string_view name = "auto";

  void fields(auto&& /*visit*/) {}
};

/// The plain search gradient, without the Fisher matrix: a point of comparison.
struct SearchGradient {
  static constexpr std::string_view name = "search-gradient";
  /// Given, the step is exactly learning_rate times the gradient. Left out, the gradient is taken
  /// in units of the present standard deviations and correlations fade, which is safe at any scale.
  std::optional<double> learning_rate{};
  Shaping shaping = Shaping::rank;
  bool baseline = true;
  bool mirrored = false;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("shaping", shaping);
    visit("baseline", baseline);
    visit("mirrored", mirrored);
  }
};

/// NES with a sampled Fisher matrix. {rate, Shaping::raw, false, 0.0} is the textbook algorithm.
struct NES {
  static constexpr std::string_view name = "nes";
  std::optional<double> learning_rate{};
  Shaping shaping = Shaping::rank;
  /// Centres the utilities and the scores.
  bool baseline = true;
  /// The multiple of the true Fisher matrix that is added to the sampled one.
  std::optional<double> damping{};
  /// The longest step, in the Fisher metric. By default only steps on raw values have no limit.
  std::optional<double> max_step{};
  bool mirrored = false;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("shaping", shaping);
    visit("baseline", baseline);
    visit("damping", damping, Sign::non_negative);
    visit("max_step", max_step, Sign::positive);
    visit("mirrored", mirrored);
  }
};

/// Exact NES: the Fisher matrix of the Cholesky factor in closed form, with block baselines.
struct ENES {
  static constexpr std::string_view name = "enes";
  std::optional<double> learning_rate{};
  bool mirrored = false;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("mirrored", mirrored);
  }
};

/// Exponential NES.
struct XNES {
  static constexpr std::string_view name = "xnes";
  /// The rate of the step size and the shape.
  std::optional<double> learning_rate{};
  bool adapt_learning_rate = false;
  bool mirrored = false;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("adapt_learning_rate", adapt_learning_rate);
    visit("mirrored", mirrored);
  }
};

/// Fast moving NES: distance-weighted xNES with a rank-one term.
struct FMNES {
  static constexpr std::string_view name = "fmnes";

  void fields(auto&& /*visit*/) {}
};

/// NES that solves the sampled Fisher system over an archive of recent evaluations.
struct ArchiveNES {
  static constexpr std::string_view name = "archive-nes";
  /// False leaves only the rank-based step.
  bool model = true;

  void fields(auto&& visit) { visit("model", model); }
};

/// Separable NES: one standard deviation per variable.
struct SNES {
  static constexpr std::string_view name = "snes";
  /// The rate of the standard deviations.
  std::optional<double> learning_rate{};
  bool mirrored = false;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("mirrored", mirrored);
  }
};

/// Rank-one NES: a round distribution with one long axis.
struct R1NES {
  static constexpr std::string_view name = "r1nes";
  /// The rate of the step size and the axis.
  std::optional<double> learning_rate{};
  bool mirrored = false;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("mirrored", mirrored);
  }
};

/// Cost-reduced FM-NES: a diagonal covariance with one long axis.
struct CRFMNES {
  static constexpr std::string_view name = "crfmnes";

  void fields(auto&& /*visit*/) {}
};

/// Policy gradients with parameter-based exploration.
struct PGPE {
  static constexpr std::string_view name = "pgpe";
  StepRule optimizer = StepRule::clipup;
  /// Given, this and max_speed are lengths in the units of x. Left out, steps follow the current
  /// standard deviations, so that the method can converge.
  std::optional<double> learning_rate{};
  std::optional<double> max_speed{};
  double sigma_learning_rate = 0.1;

  void fields(auto&& visit) {
    visit("optimizer", optimizer);
    visit("learning_rate", learning_rate, Sign::positive);
    visit("max_speed", max_speed, Sign::positive);
    visit("sigma_learning_rate", sigma_learning_rate, Sign::non_negative);
  }
};

/// OpenAI's evolution strategy: PGPE with Adam and standard deviations that do not adapt.
struct OpenAIES {
  static constexpr std::string_view name = "openai-es";
  /// Given, it is in the units of x and sigma stays fixed. Left out, it follows sigma, and both
  /// are cut whenever progress stalls.
  std::optional<double> learning_rate{};
  double weight_decay = 0.0;

  void fields(auto&& visit) {
    visit("learning_rate", learning_rate, Sign::positive);
    visit("weight_decay", weight_decay, Sign::non_negative);
  }
};

/// Limited-memory NES: CR-FM-NES that measures its first scale, and takes quasi-Newton steps for as
/// long as the values bear them out.
struct LMNES {
  static constexpr std::string_view name = "lm-nes";
  /// False leaves only the first scale and the rank-based step.
  bool model = true;

  void fields(auto&& visit) { visit("model", model); }
};

using Settings = std::variant<Auto, SearchGradient, NES, ENES, XNES, FMNES, ArchiveNES, SNES, R1NES,
                              CRFMNES, PGPE, OpenAIES, LMNES>;

/// A method with its settings: `options.method = "xnes"` or `= natevo::XNES{.mirrored = true}`.
struct Method {
  Settings settings;

  Method() = default;
  /// Case, spaces, hyphens and underscores do not matter. An unknown name is an error.
  Method(std::string_view name);
  Method(const char* name) : Method(std::string_view(name)) {}
  template <class Chosen>
    requires std::is_constructible_v<Settings, Chosen>
  Method(Chosen chosen) : settings(chosen) {}

  std::string_view name() const;
};

}  // namespace natevo
