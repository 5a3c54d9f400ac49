#include <stdexcept>

#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr float kAlpha = 1.5F, kBeta = 0.75F;

void run(const Size& size) {
  const size_t rows = size[0], n = size[1], m = size[2];
  if (rows > n) throw std::invalid_argument("ROWS must be at most N");
  const std::vector<float> a = random_floats(n * m), b = random_floats(n * m);
  const std::vector<float> c = random_floats(rows * n);

  Device device;
  const Buffer a_buffer = device.upload(a), b_buffer = device.upload(b), new_c = device.upload(c);
  device.launch("syr2k", {n, rows}, {32, 8}, rows, n, m, kAlpha, kBeta, a_buffer, b_buffer, new_c);

  const Matrix host_a(a, m), host_b(b, m);
  const Matrix products =
      first_rows(host_a, rows) * transposed(host_b) + first_rows(host_b, rows) * transposed(host_a);
  expect_close("c", device.download(new_c), (kAlpha * products + kBeta * Matrix(c, n)).values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv,
      "Computes the first ROWS rows of C = alpha (A B' + B A') + beta C, for N by M matrices.",
      {{"ROWS", 64}, {"N", 64}, {"M", 64}}, workloads::run);
}
