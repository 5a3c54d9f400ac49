#include "firmware/workloads/host/checks.h"

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace workloads {
namespace {

constexpr double kTolerance = 1e-4;

template <typename DeviceValue, typename HostValue, typename Agree>
void compare(const std::string& name, const std::vector<DeviceValue>& device,
             const std::vector<HostValue>& host, Agree agree) {
  if (device.size() != host.size()) {
    throw std::runtime_error(name + " has " + std::to_string(device.size()) +
                             " elements, but the host computes " + std::to_string(host.size()));
  }
  for (size_t i = 0; i < host.size(); ++i) {
    if (agree(device[i], host[i])) continue;
    char difference[100];
    std::snprintf(difference, sizeof difference, "[%zu] is %.10g, but the host computes %.10g", i,
                  static_cast<double>(device[i]), static_cast<double>(host[i]));
    throw std::runtime_error(name + difference);
  }
}

}  // namespace

void expect_equal(const char* name, const std::vector<int>& device, const std::vector<int>& host) {
  compare(name, device, host, [](int got, int wanted) { return got == wanted; });
}

void expect_close(const char* name, const std::vector<float>& device,
                  const std::vector<double>& host, double scale) {
  compare(name, device, host, [scale](double got, double wanted) {
    return std::fabs(got - wanted) <= kTolerance * std::fmax(std::fabs(wanted), scale);
  });
}

}  // namespace workloads
