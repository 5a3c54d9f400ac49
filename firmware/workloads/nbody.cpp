#include <cmath>
#include <stdexcept>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr size_t kTile = 256;        // As in nbody.cl.
constexpr float kSoftening = 0.01F;  // Added to each squared distance, so that no pull is infinite.

void run(const Size& size) {
  const size_t count = size[0], sources = size[1];
  if (sources > count) throw std::invalid_argument("SOURCES must be at most BODIES");
  const std::vector<float> bodies = random_floats(4 * count);

  Device device;
  const Buffer accelerations = device.zeros<float>(3 * count);
  device.launch("accelerate", {count}, {kTile}, sources, kSoftening, device.upload(bodies),
                accelerations);

  std::vector<double> expected(3 * count);
  for (size_t body = 0; body < count; ++body) {
    for (size_t source = 0; source < sources; ++source) {
      const auto r = [&](size_t axis) -> double {
        return bodies[4 * source + axis] - bodies[4 * body + axis];
      };
      const double squared = kSoftening + r(0) * r(0) + r(1) * r(1) + r(2) * r(2);
      const double pull = bodies[4 * source + 3] / (squared * std::sqrt(squared));
      for (size_t axis = 0; axis < 3; ++axis) expected[3 * body + axis] += r(axis) * pull;
    }
  }
  // Pulls from opposite sides cancel, and each is about 1.
  expect_close("accelerations", device.download(accelerations), expected,
               static_cast<double>(sources));
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(
      argc, argv,
      "Finds the acceleration of each of BODIES bodies by the gravity of the first SOURCES.",
      {tiled("BODIES", 1536, kTile), tiled("SOURCES", 256, kTile)}, run);
}
