// Builds the C example as its comment says, and runs it against the Verilated core.
#include <dlfcn.h>

#include <numeric>

#include "gen/config/load.h"
#include "tb/sim/device/simulated_device.h"
#include "tb/sim/model/verilated_model.h"
#include "tests/support/program.h"

extern "C" {
#include "examples/bare-metal/saxpy.h"
}

namespace heddle {
namespace {

std::unique_ptr<Device> device;
std::vector<uint8_t> window(8192);

// The testbench's memory is not one array, so the window is copied when it changes hands.
uint32_t read_register(uint32_t offset) {
  const uint32_t value = device->read_register(static_cast<Register>(offset));
  if (static_cast<Register>(offset) == Register::fault_cause) device->read_memory(0, window);
  return value;
}

void write_register(uint32_t offset, uint32_t value) {
  if (static_cast<Register>(offset) == Register::doorbell) device->write_memory(0, window);
  device->write_register(static_cast<Register>(offset), value);
}

class Example : public ProgramTest {
 protected:
  ~Example() override { device.reset(); }

  void build(const std::string& design, const std::string& kernel) {
    succeed({"generate", "-c", design, "-o", "core"});
    succeed({"compile", "-c", design, kernel, "--emit", "c", "-o", "core/saxpy_kernel.h"});
    const ProcessResult compiled = run_process(
        {"gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-Icore",
         "-shared", "-fPIC", root + "/examples/bare-metal/saxpy.c", "-o", "saxpy.so"},
        folder);
    ASSERT_EQ(compiled.status, 0) << compiled.err;
    void* library = dlopen((folder / "saxpy.so").c_str(), RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    run = reinterpret_cast<decltype(&saxpy)>(dlsym(library, "saxpy"));

    const Config config = load_config(design);
    device = make_simulated_device(load_model(generate_verilog(config), "heddle_gpu"), config,
                                   {.check = false});
    std::ranges::fill(window, 0xA5);
    gpu = {read_register, write_register, window.data(), device->memory_base(),
           static_cast<uint32_t>(window.size())};
  }

  const std::string root = HEDDLE_SOURCE_DIR;
  decltype(&saxpy) run = nullptr;
  heddle_platform gpu{};
};

TEST_F(Example, LaunchesSaxpyWithOnlyTheGeneratedHeaders) {
  ASSERT_NO_FATAL_FAILURE(build("tiny", root + "/firmware/examples/saxpy.cl"));
  std::vector<float> x(1000);
  std::iota(x.begin(), x.end(), 0.0F);
  std::vector<float> y = x;

  EXPECT_EQ(run(&gpu, 2, x.data(), y.data(), 101), 0);
  EXPECT_EQ(run(&gpu, 1, x.data(), y.data(), 1000), saxpy_no_room);
  heddle_platform wider = gpu;
  wider.read_register = [](uint32_t offset) {
    return static_cast<Register>(offset) == Register::lanes ? 8 : read_register(offset);
  };
  EXPECT_EQ(run(&wider, 1, x.data(), y.data(), 101), saxpy_other_core);
  gpu.window_address = 0;
  EXPECT_EQ(run(&gpu, 1, x.data(), y.data(), 101), static_cast<int>(Fault::bus_error));
  gpu.window_address = device->memory_base();
  EXPECT_EQ(run(&gpu, 0.5, x.data(), y.data(), 101), 0);
  for (size_t i = 0; i < x.size(); ++i) ASSERT_EQ(y[i], (i < 101 ? 3.5F : 1) * x[i]) << i;
}

TEST_F(Example, GivesEveryCoreItsPrivateMemory) {
  write("k.cl", R"(kernel void saxpy(float a, global const float* x, global float* y) {
      volatile float kept[8];
      for (int i = 0; i < 8; ++i) kept[i] = a;
      y[get_global_id(0)] += kept[7] * x[get_global_id(0)];
    })");
  ASSERT_NO_FATAL_FAILURE(build(root + "/tests/host/sharing/shared.toml", "k.cl"));
  const std::vector<float> x(200, 1);
  std::vector<float> y = x;
  EXPECT_EQ(run(&gpu, 2, x.data(), y.data(), 200), 0);
  EXPECT_THAT(y, testing::Each(3));
}

}  // namespace
}  // namespace heddle
