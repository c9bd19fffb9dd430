// Typed variables. The objective receives one number for each, in the order given: the value of a
// Real, the whole value of an Integer, the index of a Choice.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace natevo {

struct Real {
  double low = 0;
  double high = 1;
  /// Searches the logarithm: right for a positive value whose order of magnitude is unknown.
  bool log = false;
  std::optional<double> start{};
};

/// Both ends are included.
struct Integer {
  std::int64_t low = 0;
  std::int64_t high = 1;
  bool log = false;
  std::optional<std::int64_t> start{};
};

/// One of several alternatives that have no order.
struct Choice {
  std::vector<std::string> labels;
  std::optional<std::int64_t> start{};
};

struct Variable {
  std::string name;
  std::variant<Real, Integer, Choice> type;
};

}  // namespace natevo
