// An application with its own Eigen and its own compiler flags. It prints one line per method, to
// the last bit, for compare_outputs.cmake.
#include <Eigen/Cholesky>
#include <iostream>

#include "support.hpp"

int main() {
  // The products and the factorisation that the library has too, on whole numbers to be exact.
  Eigen::MatrixXd factor = Eigen::MatrixXd::Ones(40, 40).triangularView<Eigen::Lower>();
  const Eigen::MatrixXd product = factor * factor.transpose();
  if (Eigen::MatrixXd(product.llt().matrixL()) != factor) return 1;

  const auto objective = [](support::Point x) {
    const Eigen::VectorXd copy = Eigen::Map<const Eigen::VectorXd>(x.data(), std::ssize(x));
    return support::sphere({copy.data(), x.size()});
  };
  const Eigen::VectorXd x0 = Eigen::VectorXd::Constant(21, 3);
  for (const natevo::Method& method : support::all_methods()) {
    const natevo::Result result =
        natevo::minimize(objective, support::Point(x0.data(), x0.size()),
                         {.method = method, .max_evals = 1000, .seed = 1});
    if (!(result.fun < objective({x0.data(), 21}))) return 1;
    std::cout << result.method << ' ' << std::hexfloat << result.fun << '\n';
  }
}
