#include <utility>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr size_t kSteps = 2;

std::vector<double> relax_on_host(const std::vector<double>& cells, size_t width, size_t height) {
  std::vector<double> next = cells;
  for (size_t y = 1; y < height - 1; ++y) {
    for (size_t x = 1; x < width - 1; ++x) {
      const size_t i = y * width + x;
      next[i] = (cells[i] + cells[i - 1] + cells[i + 1] + cells[i - width] + cells[i + width]) / 5;
    }
  }
  return next;
}

void run(const Size& size) {
  const size_t width = size[0], height = size[1];
  const std::vector<float> cells = random_floats(width * height);
  std::vector<double> expected(cells.begin(), cells.end());

  Device device;
  Buffer current = device.upload(cells), next = device.upload(cells);
  for (size_t step = 0; step < kSteps; ++step) {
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
