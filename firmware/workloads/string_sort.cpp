#include <algorithm>
#include <numeric>
#include <string>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr size_t kStringBytes = 16;
constexpr size_t kGroup = 64;

void run(const Size& size) {
  const size_t count = size[0];
  std::vector<char> text(count * kStringBytes);
  for (size_t i = 0; i < count; ++i) {
    std::generate_n(&text[i * kStringBytes], 1 + random_below(kStringBytes - 1),
                    [] { return static_cast<char>('a' + random_below(1 + random_below(26))); });
  }
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);

  Device device(launch_options(size[1]));
  const Buffer strings = device.upload(text);
  const Buffer order = device.upload(numbers);
  const Buffer spare = device.zeros<int>(count);
  // A generation's ranges do not overlap, and each has at least two strings.
  for (std::vector<unsigned> ranges{1, 0, static_cast<unsigned>(count), 0}; ranges[0] != 0;) {
    const Buffer tasks = device.zeros<unsigned>(1 + 3 * count / 2);
    for (size_t i = 0; i < ranges[0]; ++i) {
      device.launch("split", {kGroup}, {kGroup}, strings, order, spare, size_t{ranges[3 * i + 1]},
                    size_t{ranges[3 * i + 2]}, size_t{ranges[3 * i + 3]}, tasks);
    }
    ranges = device.download(tasks);
  }

  // Equal strings may come in any order.
  std::vector<int> sorted = device.download(order);
  std::vector<int> all = sorted;
  std::ranges::sort(all);
  expect_equal("numbers", all, numbers);
  const auto string_of = [&](int number) {
    return std::string(&text[static_cast<size_t>(number) * kStringBytes]);
  };
  std::ranges::stable_sort(all = sorted, {}, string_of);
  expect_equal("order", sorted, all);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(argc, argv,
                      "Sorts STRINGS words by multi-key quicksort, with a launch for each range.",
                      {{"STRINGS", 4096, 2}, on_device}, run);
}
