#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr float kAlpha = 1.5F, kBeta = 0.75F;

void run(const Size& size) {
  const size_t rows = size[0], columns = size[1];
  const std::vector<float> a = random_floats(rows * columns);
  const std::vector<float> b = random_floats(rows * columns);
  const std::vector<float> x = random_floats(columns);

  Device device;
  const Buffer a_buffer = device.upload(a), b_buffer = device.upload(b),
               x_buffer = device.upload(x);
  const Buffer ax = device.zeros<float>(rows), y = device.zeros<float>(rows);
  device.launch("gesummv", {rows}, {256}, rows, columns, kAlpha, kBeta, a_buffer, b_buffer,
                x_buffer, ax, y);

  const Matrix expected = kAlpha * Matrix(a, columns) * x + kBeta * Matrix(b, columns) * x;
  expect_close("y", device.download(y), expected.values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(argc, argv, "Computes y = alpha A x + beta B x.",
                                 {{"ROWS", 256}, {"COLUMNS", 256}}, workloads::run);
}
