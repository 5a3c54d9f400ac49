#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

int count_ways(unsigned all, unsigned columns, unsigned rising, unsigned falling) {
  int ways = columns == all ? 1 : 0;
  for (unsigned queen = 1; queen < all; queen <<= 1) {
    if ((queen & (columns | rising | falling)) == 0)
      ways += count_ways(all, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
  }
  return ways;
}

void run(const Size& size) {
  const size_t side = size[0];
  Device device(launch_options(size[1]));
  const Buffer tasks = device.zeros<unsigned>(1 + 3 * side * side);
  const Buffer solutions = device.zeros<int>(1);
  const auto place_two = [&](size_t row, size_t columns, size_t rising, size_t falling) {
    device.launch("place_two", {side, side}, {side, side}, side, row, columns, rising, falling,
                  tasks, solutions);
  };
  place_two(0, 0, 0, 0);
  const std::vector<unsigned> boards = device.download(tasks);
  for (size_t i = 0; i < boards[0]; ++i)
    place_two(2, boards[3 * i + 1], boards[3 * i + 2], boards[3 * i + 3]);

  expect_equal("solutions", device.download(solutions), {count_ways((1U << side) - 1, 0, 0, 0)});
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(
      argc, argv,
      "Counts the ways to place SIDE queens, with a launch for each way to place the first two.",
      {{"SIDE", 9, 5, 16}, on_device}, run);
}
