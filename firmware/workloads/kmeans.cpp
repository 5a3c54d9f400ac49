#include <cmath>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr size_t kClusters = 5;
constexpr size_t kRounds = 2;

struct Clustering {
  size_t points;
  size_t features;
  std::vector<float> coordinates = random_floats(points * features);
  std::vector<float> centres{coordinates.data(), coordinates.data() + kClusters* features};

  [[nodiscard]] double squared_distance(size_t point, size_t cluster) const {
    double squares = 0;
    for (size_t f = 0; f < features; ++f) {
      const double difference = coordinates[point * features + f] - centres[cluster * features + f];
      squares += difference * difference;
    }
    return squares;
  }

  // Rounding may decide between two centres, so this compares distances rather than choices.
  void check(const std::vector<unsigned>& membership) const {
    std::vector<float> chosen(points, NAN);
    std::vector<double> least(points, INFINITY);
    for (size_t point = 0; point < points; ++point) {
      for (size_t cluster = 0; cluster < kClusters; ++cluster) {
        const double squares = squared_distance(point, cluster);
        if (cluster == membership[point]) chosen[point] = static_cast<float>(squares);
        least[point] = std::fmin(least[point], squares);
      }
    }
    expect_close("squared distance to the centre", chosen, least);
  }

  void move_centres(const std::vector<unsigned>& membership) {
    std::vector<double> sums(centres.size());
    std::vector<int> members(kClusters);
    for (size_t point = 0; point < points; ++point) {
      ++members[membership[point]];
      for (size_t f = 0; f < features; ++f) {
        sums[membership[point] * features + f] += coordinates[point * features + f];
      }
    }
    for (size_t i = 0; i < kClusters * features; ++i) {
      const int count = members[i / features];
      if (count > 0) centres[i] = static_cast<float>(sums[i] / count);
    }
  }
};

void run(const Size& size) {
  const size_t points = size[0], features = size[1];
  Clustering clustering{points, features};

  Device device;
  const Buffer by_feature = device.zeros<float>(points * features);
  const Buffer nearest = device.zeros<unsigned>(points);
  device.launch("transpose", {points}, {256}, points, features,
                device.upload(clustering.coordinates), by_feature);
  for (size_t round = 0; round < kRounds; ++round) {
    device.launch("assign", {points}, {256}, points, features, kClusters, by_feature,
                  device.upload(clustering.centres), nearest);
    const std::vector<unsigned> membership = device.download(nearest);
    clustering.check(membership);
    clustering.move_centres(membership);
  }
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(argc, argv, "Runs two rounds of k-means with five clusters.",
                      {{"POINTS", 3072, kClusters, 1 << 20}, {"FEATURES", 34}}, run);
}
