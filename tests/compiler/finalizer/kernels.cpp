#include "tests/compiler/finalizer/kernels.h"

#include "gen/config/load.h"
#include "host/driver/driver.h"

namespace heddle {

std::string kernel_with(const std::string& body, const std::string& declarations) {
  return "module &m:1:0:$full:$small:$default;\n" + declarations +
         "\nkernel &k(kernarg_u32 %out) { workitemabsid_u32 $s0, 0; ld_kernarg_u32 $s1, [%out];\n" +
         body + "\n};";
}

Words run(const std::string& hsail, const Trial& trial) {
  const Config config = load_config("small", {"core.lanes=" + std::to_string(trial.lanes)});
  Driver driver = open_driver(DeviceKind::emulator, config, {.max_cycles = 5'000'000});
  Words memory = trial.memory;
  const std::span bytes(reinterpret_cast<uint8_t*>(memory.data()), 4 * memory.size());
  const Buffer out = driver.allocate("out", bytes.size());
  driver.write(out, bytes);
  Program program =
      driver.load(finalize(hsail, "k.hsail", driver.target(), {.register_budget = trial.budget}));
  driver.launch(program, {.grid = trial.grid, .group = trial.group, .arguments = {out}});
  driver.read(out, bytes);
  return memory;
}

}  // namespace heddle
