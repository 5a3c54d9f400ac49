#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr size_t kValuesPerItem = 16;

void run(const Size& size) {
  const size_t count = size[0];
  std::vector<int> values(count);
  int expected = 0;
  for (int& value : values) {
    value = 1 + static_cast<int>(random_below(100));
    expected += value;
  }

  Device device;
  const Buffer total = device.zeros<int>(1);
  const size_t items = (count + kValuesPerItem - 1) / kValuesPerItem;
  device.launch("reduce", {items}, {256}, count, device.upload(values), total);

  expect_equal("total", device.download(total), {expected});
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(argc, argv, "Adds up COUNT integers.",
                                 {{"COUNT", 393216, 1, 1 << 24}}, workloads::run);
}
