#pragma once

#include <optional>

#include "gen/config/load.h"
#include "host/driver/driver.h"
#include "tests/isa/emulator/machine_code.h"
#include "tests/support/expect_error.h"

namespace heddle {

// A driver for the `tiny` preset, and a buffer `data` for the kernels of machine_code.h.
class DriverFixture : public testing::Test {
 protected:
  using Code = std::vector<Instruction>;
  static constexpr uint32_t words = 64;

  void adopt(Driver opened) {
    driver.emplace(std::move(opened));
    data = driver->allocate("data", uint64_t{4} * words);
  }

  LaunchStatistics run(const Code& code, uint32_t grid, uint32_t group = 0,
                       uint32_t group_bytes = 0, uint32_t private_bytes = 0) {
    Program program =
        driver->load(machine::object_of(code, driver->target(), group_bytes, private_bytes));
    Launch launch{.grid = {grid}, .arguments = {data}};
    if (group != 0) launch.group = {group};
    return driver->launch(program, launch);
  }

  std::vector<uint32_t> result() {
    std::vector<uint32_t> values(words);
    std::memcpy(values.data(), driver->read(data).data(), data.size);
    return values;
  }

  // Writes each work-item's id to data[id], and checks that it did.
  void expect_clean_launch() {
    driver->write(data, std::vector<uint8_t>(data.size));
    run(machine::addressed({machine::store(2, 0), machine::op(Opcode::ret)}), words);
    const std::vector<uint32_t> values = result();
    for (uint32_t id = 0; id < words; ++id) ASSERT_EQ(values[id], id);
  }

  Config config = load_config("tiny", {});
  std::optional<Driver> driver;
  Buffer data;
};

}  // namespace heddle
