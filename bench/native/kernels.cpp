// Times the library's own kernels against Eigen's, on one thread, and prints a Markdown table.
// It is built once for each instruction set, with the flags of the library's kernels.
#include <Eigen/Cholesky>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "kernels/cholesky.hpp"
#include "kernels/thin_product.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

template <class Work>
double seconds_per_call(const Work& work, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) {
    work();
    asm volatile("" ::: "memory");
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

struct Shape {
  Index rows, columns, terms;
};

/// The two take turns, so that a change in the machine's speed affects both.
template <class Own, class Eigens>
void compare(const char* name, Shape shape, bool own_is_used, const Own& own, const Eigens& eigen) {
  const int calls = 1 + static_cast<int>(2e-3 / seconds_per_call(own, 2));
  double own_time = HUGE_VAL;
  double eigen_time = HUGE_VAL;
  for (int round = 0; round < 15; ++round) {
    own_time = std::min(own_time, seconds_per_call(own, calls));
    eigen_time = std::min(eigen_time, seconds_per_call(eigen, calls));
  }
  std::printf("| %s | %td x %td x %td | %.2f | %.2f | %.2f | %s |\n", name, shape.rows,
              shape.columns, shape.terms, 1e6 * own_time, 1e6 * eigen_time, eigen_time / own_time,
              own_is_used ? "own" : "Eigen");
}

void product(Shape shape) {
  const Matrix A = Matrix::Random(shape.rows, shape.terms);
  const Matrix B = Matrix::Random(shape.terms, shape.columns);
  Matrix C(shape.rows, shape.columns);
  const bool packs = suits_packing({C, A, B});
  compare(
      "A B", shape, packs || is_thin({C, A, B}),
      [&] { (packs ? multiply_packed : multiply_thin)({C, A, B}, 1); },
      [&] { C.noalias() = A * B; });
}

void transposed_product(Shape shape) {
  const Matrix A = Matrix::Random(shape.rows, shape.terms);
  const Matrix B = Matrix::Random(shape.columns, shape.terms);
  Matrix C(shape.rows, shape.columns);
  compare(
      "A B'", shape, suits_dots(shape.rows, shape.terms), [&] { multiply_by_dots(C, A, B); },
      [&] { C.noalias() = A * B.transpose(); });
}

void upper_product(Index size) {
  const Matrix A = Matrix::Random(3 * size, size);
  const Matrix B = Matrix::Random(3 * size, size);
  Matrix C(size, size);
  compare(
      "triangle of A' B", {size, size, 3 * size}, is_thin({C, A.transpose(), B, 1, 0, true}),
      [&] { multiply_thin({C, A.transpose(), B, 1, 0, true}); },
      [&] { C.triangularView<Eigen::Upper>() = A.transpose() * B; });
}

void factorization(Index size) {
  const Eigen::MatrixXd K =
      Eigen::MatrixXd::Random(size, size) + real(size) * Eigen::MatrixXd::Identity(size, size);
  Eigen::MatrixXd F = K;
  compare(
      "Cholesky", {size, size, size}, suits_elimination(size),
      [&] {
        F = K;
        eliminate({F.data(), size, size}, 0, size, size);
      },
      [&] {
        F = K;
        const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(F);
      });
}

void compare_all() {
  std::puts("| kernel | rows x columns x terms | own, µs | Eigen, µs | ratio | in use |");
  std::puts("| --- | --- | --- | --- | --- | --- |");
  constexpr Shape products[] = {
      {10, 10, 10},     {6, 500, 18},     {18, 100, 100},  {12, 1000, 1000}, {24, 24, 1000},
      {24, 1000, 1000}, {100, 10, 10},    {4000, 61, 61},  {61, 61, 4000},   {28, 3000, 3000},
      {3000, 3000, 28}, {48, 1000, 1000}, {100, 100, 100}, {333, 333, 333}};
  for (const Shape shape : products) product(shape);
  constexpr Shape transposed[] = {{10, 10, 10}, {4, 10, 32},    {18, 18, 100},  {16, 100, 100},
                                  {5, 30, 200}, {15, 150, 192}, {24, 24, 1000}, {60, 1000, 200}};
  for (const Shape shape : transposed) transposed_product(shape);
  for (const Index size : {9, 40, 65, 230}) upper_product(size);
  for (const Index size : {20, 48, 65, 230, 495, 860}) factorization(size);
}

}  // namespace
}  // namespace natevo::detail::NATEVO_ISA

int main() { natevo::detail::NATEVO_ISA::compare_all(); }
