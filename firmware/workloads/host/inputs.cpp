#include "firmware/workloads/host/inputs.h"

#include <random>

namespace workloads {

unsigned random_below(size_t limit) {
  // The standard fixes this engine's sequence, but not what its distributions make of it.
  static std::mt19937 engine;
  return static_cast<unsigned>(engine() % limit);
}

std::vector<float> random_floats(size_t count) {
  constexpr size_t kSteps = 1 << 24;
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random_below(kSteps)) / kSteps;
  return values;
}

std::vector<unsigned char> random_bytes(size_t count, size_t limit) {
  std::vector<unsigned char> bytes(count);
  for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(random_below(limit));
  return bytes;
}

}  // namespace workloads
