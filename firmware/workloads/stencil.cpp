#include <utility>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr int kSteps = 2;

std::vector<double> relax_on_host(const std::vector<double>& cells, int width, int height) {
  std::vector<double> next = cells;
  for (int y = 1; y < height - 1; ++y) {
    for (int x = 1; x < width - 1; ++x) {
      const auto at = [&](int right, int down) { return cells[(y + down) * width + x + right]; };
      next[y * width + x] = (at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 5;
    }
  }
  return next;
}

void run(const Size& size) {
  const int width = size[0], height = size[1];
  const std::vector<float> cells = random_floats(width * height);
  std::vector<double> expected(cells.begin(), cells.end());

  Device device;
  Buffer current = device.upload(cells), next = device.upload(cells);
  for (int step = 0; step < kSteps; ++step) {
    device.launch("relax", {width, height}, {32, 8}, width, height, current, next);
    std::swap(current, next);
    expected = relax_on_host(expected, width, height);
  }
  expect_close("cells", device.download(current), expected);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv, "Runs two steps of a five-point stencil, with the border held fixed.",
      {{"WIDTH", 384, 3}, {"HEIGHT", 192, 3}}, workloads::run);
}
