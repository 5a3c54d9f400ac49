#include <stdexcept>

#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr float kAlpha = 1.5F, kBeta = 0.75F;

void run(const Size& size) {
  const size_t rows = size[0], n = size[1], m = size[2];
  if (rows > n) throw std::invalid_argument("ROWS must be at most N");
  const std::vector<float> a = random_floats(n * m);
  const std::vector<float> c = random_floats(rows * n);

  Device device;
  const Buffer new_c = device.upload(c);
  device.launch("syrk", {n, rows}, {32, 8}, rows, n, m, kAlpha, kBeta, device.upload(a), new_c);

  const Matrix host_a(a, m);
  const Matrix product = first_rows(host_a, rows) * transposed(host_a);
  expect_close("c", device.download(new_c), (kAlpha * product + kBeta * Matrix(c, n)).values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv, "Computes the first ROWS rows of C = alpha A A' + beta C, where A is N by M.",
      {{"ROWS", 64}, {"N", 64}, {"M", 64}}, workloads::run);
}
