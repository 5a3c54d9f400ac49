#include <algorithm>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

void run(const Size& size) {
  const size_t rows = size[0], mean_entries = size[1];
  std::vector<unsigned> row_start{0}, columns;
  for (size_t row = 0; row < rows; ++row) {
    const unsigned entries = 1 + random_below(2 * mean_entries - 1);
    for (size_t i = 0; i < entries; ++i) columns.push_back(random_below(rows));
    std::sort(columns.end() - entries, columns.end());
    row_start.push_back(row_start.back() + entries);
  }
  const std::vector<float> values = random_floats(row_start.back());
  const std::vector<float> x = random_floats(rows);

  Device device;
  const Buffer start_buffer = device.upload(row_start), column_buffer = device.upload(columns);
  const Buffer value_buffer = device.upload(values), x_buffer = device.upload(x);
  const Buffer y = device.zeros<float>(rows);
  device.launch("spmv", {rows}, {256}, rows, start_buffer, column_buffer, value_buffer, x_buffer,
                y);

  std::vector<double> expected(rows);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = row_start[row]; i < row_start[row + 1]; ++i)
      expected[row] += values[i] * x[columns[i]];
  }
  expect_close("y", device.download(y), expected);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv,
      "Computes y = A x for a square sparse matrix whose rows have ENTRIES entries on average.",
      {{"ROWS", 3072, 1, 1 << 22}, {"ENTRIES", 8, 1, 4096}}, workloads::run);
}
