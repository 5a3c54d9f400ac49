#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr size_t kBins = 256;
constexpr size_t kGroups = 12;

void run(const Size& size) {
  const size_t count = size[0];
  const std::vector<unsigned char> bytes = random_bytes(count);

  Device device;
  const Buffer bins_by_group = device.zeros<int>(kGroups * kBins);
  device.launch("count_bytes", {kGroups * kBins}, {kBins}, count, device.upload(bytes),
                bins_by_group);
  const std::vector<int> counts = device.download(bins_by_group);
  std::vector<int> bins(kBins);
  for (size_t i = 0; i < kGroups * kBins; ++i) bins[i % kBins] += counts[i];

  std::vector<int> expected(kBins);
  for (const unsigned char byte : bytes) ++expected[byte];
  expect_equal("bins", bins, expected);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(argc, argv,
                                 "Counts how often each value occurs among BYTES random bytes.",
                                 {{"BYTES", 36864, 1, 1 << 26}}, workloads::run);
}
