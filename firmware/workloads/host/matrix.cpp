#include "firmware/workloads/host/matrix.h"

namespace workloads {

Matrix::Matrix(size_t row_count, size_t column_count)
    : rows(row_count), columns(column_count), values(rows * columns) {}

Matrix::Matrix(const std::vector<float>& elements, size_t column_count)
    : rows(elements.size() / column_count),
      columns(column_count),
      values(elements.begin(), elements.end()) {}

Matrix operator+(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values.size(); ++i) a.values[i] += b.values[i];
  return a;
}

Matrix operator*(double factor, Matrix a) {
  for (double& value : a.values) value *= factor;
  return a;
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows, b.columns);
  for (size_t i = 0; i < a.rows; ++i) {
    for (size_t k = 0; k < a.columns; ++k) {
      const double factor = a.values[i * a.columns + k];
      for (size_t j = 0; j < b.columns; ++j) {
        product.values[i * b.columns + j] += factor * b.values[k * b.columns + j];
      }
    }
  }
  return product;
}

Matrix transposed(const Matrix& a) {
  Matrix result(a.columns, a.rows);
  for (size_t i = 0; i < a.rows; ++i) {
    for (size_t j = 0; j < a.columns; ++j)
      result.values[j * a.rows + i] = a.values[i * a.columns + j];
  }
  return result;
}

Matrix first_rows(Matrix a, size_t count) {
  a.rows = count;
  a.values.resize(count * a.columns);
  return a;
}

}  // namespace workloads
