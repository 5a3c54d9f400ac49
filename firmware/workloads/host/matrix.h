// Dense matrices on the host, for the workloads' expected results.
#pragma once

#include <cstddef>
#include <vector>

namespace workloads {

// Row-major. A vector is a matrix of one column.
struct Matrix {
  Matrix(size_t row_count, size_t column_count);
  Matrix(const std::vector<float>& elements, size_t column_count = 1);

  size_t rows;
  size_t columns;
  std::vector<double> values;
};

Matrix operator+(Matrix a, const Matrix& b);
Matrix operator*(double factor, Matrix a);
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix transposed(const Matrix& a);
Matrix first_rows(Matrix a, size_t count);

}  // namespace workloads
