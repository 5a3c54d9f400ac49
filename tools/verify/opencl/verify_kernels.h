// Tests the compiler: runs random OpenCL C kernels on a device and on PoCL, and compares every
// byte.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "host/driver/driver.h"

namespace heddle {

struct KernelOptions {
  uint64_t seed = 1;  // Kernel i follows from seed + i and the device's Target.
  uint64_t count = 1;
  std::filesystem::path folder = ".";  // For the files of a kernel that fails.
  std::string device_options{};        // Such as "-c tiny", for the commands that replay it.
  int shrink_attempts = 400;
  std::function<void(const std::string&)> note{};  // Receives what the user should know meanwhile.
  std::function<void(uint64_t)> progress{};        // Receives the number of kernels done.
  const std::atomic<bool>* interrupt = nullptr;    // Once true, it ends with Status::failure.
  std::function<void(std::string&)> tamper{};      // Plants a fault in the HSAIL, for tests.
};

struct KernelSummary {
  uint64_t agreed = 0;
  uint64_t unjudged = 0;  // PoCL failed, or gave other results with optimisation than without.
};

// At the first kernel that Heddle gets wrong or cannot run, this shrinks it, saves it, and throws
// an Error that says how to replay it: Status::hardware_wrong if a checker objected, else failure.
KernelSummary verify_kernels(Driver& driver, const KernelOptions& options);

}  // namespace heddle
