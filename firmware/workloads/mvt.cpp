#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

void run(const Size& size) {
  const size_t rows = size[0], columns = size[1];
  const std::vector<float> a = random_floats(rows * columns);
  const std::vector<float> x1 = random_floats(rows), y1 = random_floats(columns);
  const std::vector<float> x2 = random_floats(columns), y2 = random_floats(rows);

  Device device;
  const Buffer matrix = device.upload(a);
  const Buffer new_x1 = device.upload(x1);
  const Buffer new_x2 = device.upload(x2);
  device.launch("update_x1", {rows}, {256}, rows, columns, matrix, device.upload(y1), new_x1);
  device.launch("update_x2", {columns}, {256}, rows, columns, matrix, device.upload(y2), new_x2);

  const Matrix host_a(a, columns);
  expect_close("x1", device.download(new_x1), (x1 + host_a * y1).values);
  expect_close("x2", device.download(new_x2), (x2 + transposed(host_a) * y2).values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv, "Computes x1 += A y1 and x2 += A' y2, where A' is the transpose of A.",
      {{"ROWS", 256}, {"COLUMNS", 256}}, workloads::run);
}
