#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

void run(const Size& size) {
  const size_t rows = size[0], columns = size[1];
  const std::vector<float> a = random_floats(rows * columns);
  const std::vector<float> x = random_floats(columns);

  Device device;
  const Buffer matrix = device.upload(a);
  const Buffer ax = device.zeros<float>(rows);
  const Buffer y = device.zeros<float>(columns);
  device.launch("a_times_x", {rows}, {256}, rows, columns, matrix, device.upload(x), ax);
  device.launch("transpose_times_ax", {columns}, {256}, rows, columns, matrix, ax, y);

  const Matrix host_a(a, columns);
  expect_close("y", device.download(y), (transposed(host_a) * (host_a * x)).values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(argc, argv,
                                 "Computes y = A' (A x), where A' is the transpose of A.",
                                 {{"ROWS", 256}, {"COLUMNS", 256}}, workloads::run);
}
