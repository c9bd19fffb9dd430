#pragma once

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace natevo::detail {

/// Joins text and numbers, whatever the locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      std::array<char, 32> digits{};
      joined.append(digits.data(),
                    std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr);
    } else {
      joined += std::string_view(part);
    }
  };
  (append(parts), ...);
  return joined;
}

template <class... Parts>
[[noreturn]] void reject(const Parts&... parts) {
  throw std::invalid_argument(text(parts...));
}

/// Rejects a bad argument by its name, its value and the rule.
template <class Value>
void require(bool holds, std::string_view name, const Value& value, std::string_view rule) {
  if (!holds) reject(name, " is ", value, ", but it must be ", rule);
}

}  // namespace natevo::detail
