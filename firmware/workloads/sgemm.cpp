#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr float kAlpha = 1.5F, kBeta = 0.75F;
// As in sgemm.cl.
constexpr size_t kSide = 16, kPatch = 8, kTile = kSide * kPatch, kDepth = 16;

void run(const Size& size) {
  const size_t m = size[0], n = size[1], k = size[2];
  const std::vector<float> a = random_floats(m * k), b = random_floats(k * n);
  const std::vector<float> c = random_floats(m * n);

  // OpenCL promises 32 KiB of local memory, but tiles of half the depth suit a core with less.
  Device device(local_memory_bytes() >= 32768 ? "-DDEPTH=16" : "-DDEPTH=8");
  const Buffer a_buffer = device.upload(a), b_buffer = device.upload(b), new_c = device.upload(c);
  device.launch("sgemm", {n / kPatch, m / kPatch}, {kSide, kSide}, n, k, kAlpha, kBeta, a_buffer,
                b_buffer, new_c);

  const Matrix expected = kAlpha * Matrix(a, k) * Matrix(b, n) + kBeta * Matrix(c, n);
  expect_close("c", device.download(new_c), expected.values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(
      argc, argv, "Computes C = alpha A B + beta C, where A is M by K and B is K by N.",
      {tiled("M", 128, kTile), tiled("N", 128, kTile), tiled("K", 512, kDepth)}, run);
}
