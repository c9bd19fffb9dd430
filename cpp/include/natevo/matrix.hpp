#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace natevo {

/// Contiguous rows that belong to someone else.
template <class Scalar>
struct RowsView {
  const Scalar* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;

  std::span<const Scalar> operator[](std::size_t row) const {
    return {data + row * columns, columns};
  }
};

using MatrixView = RowsView<double>;

/// A row-major matrix. `matrix[i]` is row i.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> data;

  Matrix() = default;
  Matrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count), columns(column_count), data(row_count * column_count) {}

  std::span<double> operator[](std::size_t row) { return {data.data() + row * columns, columns}; }
  std::span<const double> operator[](std::size_t row) const { return MatrixView(*this)[row]; }
  operator MatrixView() const { return {data.data(), rows, columns}; }
};

}  // namespace natevo
