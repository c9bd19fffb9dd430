// Fits biochemical oxygen demand against incubation time, y = b1 (1 - exp(-b2 t)). The data, the
// start and the certified answer are BoxBOD, from NIST's Statistical Reference Datasets.
#include <array>
#include <cmath>
#include <iostream>
#include <natevo/natevo.hpp>

int main() {
  const auto squared_error = [](std::span<const double> b) {
    constexpr std::array days{1, 2, 3, 5, 7, 10};
    constexpr std::array demand{109, 149, 149, 191, 213, 224};
    double sum = 0;
    for (std::size_t i = 0; i < days.size(); ++i) {
      sum += std::pow(b[0] * (1 - std::exp(-b[1] * days[i])) - demand[i], 2);
    }
    return sum;
  };

  natevo::Options options;
  options.bounds = {{.low = 0}};
  options.seed = 1;
  const natevo::Result result = natevo::minimize(squared_error, {100, 0.75}, options);

  std::cout << result.message << " b1 = " << result.x[0] << " and b2 = " << result.x[1]
            << ", after " << result.nfev << " evaluations.\n";
  const bool certified = std::abs(result.x[0] / 213.80940889 - 1) < 1e-6 &&
                         std::abs(result.x[1] / 0.54723748542 - 1) < 1e-6;
  return result.success && certified ? 0 : 1;
}
