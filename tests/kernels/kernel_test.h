// A fixture that runs kernels on one machine: the emulator, or Verilog under lockstep.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "host/driver/driver.h"
#include "support/error.h"

namespace heddle {

using Words = std::vector<uint32_t>;

// A machine is a preset's name or one of these. Each but the emulator costs a model build.
//   emulator              of `small`
//   cramped               odd sizes, the least of caches and every scheduling policy
//   shared                several cores and an L2
//   contended             every policy, and an L1 that holds four warps' lines
//   narrow, uncoalesced   between them, the options of the LSU and the L1 that no preset has
class KernelTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { reopen({}); }
  // Starts again with a new device. The overrides should be ones that rebuild nothing.
  void reopen(const std::vector<std::string>& overrides, uint64_t memory_stress_seed = 0);

  // The source is OpenCL C, or HSAIL of the full profile.
  Program compile(const std::string& source, const std::vector<std::string>& defines = {});
  Program example(const std::string& file, const std::vector<std::string>& defines = {});
  LaunchStatistics run(const std::string& source, const Launch& launch);
  // The message of a launch that must fail with `status`.
  std::string failure(Program& program, const Launch& launch, Status status);

  template <typename T>
  Buffer upload(const std::vector<T>& values) {
    const size_t bytes = values.size() * sizeof(T);
    const Buffer buffer = driver_->allocate("buffer", bytes);
    driver_->write(buffer, {reinterpret_cast<const uint8_t*>(values.data()), bytes});
    return buffer;
  }
  Buffer zeros(size_t words) { return driver_->allocate("zeros", words * 4); }

  template <typename T = uint32_t>
  std::vector<T> download(const Buffer& buffer) {
    const std::vector<uint8_t> bytes = driver_->read(buffer);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  // Runs a kernel whose only parameter is a buffer with a word for each work-item.
  Words outputs(const std::string& source, uint32_t items, const Words& group = {});

  uint32_t lanes() const { return static_cast<uint32_t>(config_.core.lanes); }
  uint32_t capacity() const { return lanes() * static_cast<uint32_t>(config_.core.warps); }

  Words random_words(size_t count);
  std::vector<float> random_floats(size_t count, float low, float high);

  Config config_;
  std::optional<Driver> driver_;
  std::mt19937_64 random_{1};
};

template <typename Function>
auto tabulate(uint32_t count, const Function& function) {
  std::vector<decltype(function(count))> values;
  values.reserve(count);
  for (uint32_t i = 0; i < count; ++i) values.push_back(function(i));
  return values;
}

#define RUN_ON(suite, ...)                                        \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& machine) { return machine.param; })

}  // namespace heddle
