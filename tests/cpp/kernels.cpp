// The products and factorisations against plain Eigen expressions, on both sides of every size at
// which the library changes kernels. It is built once for each instruction set.
#include <cmath>
#include <cstdio>
#include <initializer_list>

#include "kernels/cholesky.hpp"
#include "kernels/product.hpp"

namespace natevo::detail::NATEVO_ISA {
namespace {

int failures = 0;

void check(bool holds, const char* what, Index rows, Index columns, Index terms) {
  if (holds) return;
  ++failures;
  std::printf("%s is wrong for %td x %td x %td\n", what, rows, columns, terms);
}

bool close(const Matrix& found, const Matrix& expected) {
  return (found - expected).norm() <= 1e-13 * (1 + expected.norm());
}

Matrix upper(const Matrix& M) { return M.triangularView<Eigen::Upper>(); }

/// C is a block of a larger matrix, whose rim must stay as it is.
void check_products(Index rows, Index columns, Index terms, double beta) {
  const Matrix A = Matrix::Random(rows, terms);
  const Matrix B = Matrix::Random(terms, columns);
  const Matrix At = A.transpose();
  const Matrix Bt = B.transpose();
  Matrix before = Matrix::Random(rows + 2, columns + 3);
  const auto inside = [&](Matrix& M) { return M.block(1, 1, rows, columns); };
  Matrix expected = before;
  inside(expected) = -0.5 * A.lazyProduct(Bt.transpose()) + beta * inside(before);
  if (beta == 0) inside(before).setConstant(NAN);

  Matrix C = before;
  multiply(inside(C), A, B, -0.5, beta);
  check(close(C, expected), "A B", rows, columns, terms);
  Matrix threaded = before;
  multiply(inside(threaded), A, B, -0.5, beta, 3);
  check(threaded == C, "A B on three threads", rows, columns, terms);
  C = before;
  multiply(inside(C), At.transpose(), B, -0.5, beta);
  check(close(C, expected), "A' B", rows, columns, terms);
  C = before;
  multiply_transposed(inside(C), A, Bt, -0.5, beta);
  check(close(C, expected), "A B'", rows, columns, terms);
  if (rows != columns) return;
  C = threaded = before;
  multiply_upper(inside(C), At.transpose(), B, -0.5, beta);
  multiply_upper(inside(threaded), At.transpose(), B, -0.5, beta, 3);
  check(close(upper(C), upper(expected)), "a triangle", rows, columns, terms);
  check(upper(threaded) == upper(C), "a triangle on three threads", rows, columns, terms);
}

void check_cholesky(Index size) {
  // With a positive diagonal, R is the only factor of R'R.
  const Matrix R =
      upper(Matrix::Random(size, size)) + real(size + 1) * Matrix::Identity(size, size);
  const Matrix K = R.transpose().lazyProduct(R);
  const Vector x = Vector::Random(size);
  Vector b = K * x;
  Matrix F = upper(K);
  check(solve(F.data(), size, b.data()) && close(upper(F), R) && close(b, x), "solve", size, size,
        1);

  const Matrix X = Matrix::Random(size, 5);
  Matrix M(size, size + 5);
  M << K, R.transpose().lazyProduct(X);
  const MatrixMap both(M.data(), size, M.cols());
  check(eliminate(both, 0, size / 3, M.cols()) && eliminate(both, size / 3, size, M.cols()) &&
            close(upper(M.leftCols(size)), R) && close(M.rightCols(5), X),
        "eliminate", size, size, 5);
  M.rightCols(5) = R.transpose().lazyProduct(X);
  substitute(both, 0, size, size, M.cols());
  check(close(M.rightCols(5), X), "substitute", size, size, 5);

  for (const double last : {-1.0, std::nan("")}) {
    F = K;
    F(size - 1, size - 1) = last;
    check(!cholesky({F.data(), size, size}), "refusing a matrix", size, size, 0);
  }
}

int check_all() {
  for (const double beta : {0.0, 1.0, 0.75}) {
    for (const Index rows : {0, 1, 5, 7, 18, 19, 24, 25, 33, 40, 41, 49, 100}) {
      for (const Index terms : {0, 1, 9, 67, 131}) {
        for (const Index columns : {0, 1, 2, 3, 6, 11, 17, 29, 37})
          check_products(rows, columns, terms, beta);
        check_products(rows, rows, terms, beta);
      }
    }
  }
  check_products(13, 600, 450, 0.75);
  check_products(401, 401, 21, 0.75);
  check_products(801, 2701, 7, 0.75);
  check_products(13, 1030, 2051, 0);
  check_products(30, 801, 150, 0);
  for (const Index size : {1, 2, 7, 47, 48, 101, 256, 257}) check_cholesky(size);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace natevo::detail::NATEVO_ISA

int main() { return natevo::detail::NATEVO_ISA::check_all(); }
