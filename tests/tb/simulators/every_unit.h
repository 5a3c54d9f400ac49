#pragma once

#include <filesystem>
#include <numeric>

#include "host/driver/compile.h"
#include "host/driver/driver.h"

namespace heddle {

struct Outcome {
  std::vector<uint8_t> results;
  LaunchStatistics statistics;
};

// Runs the kernel that uses every unit, in groups of 16.
inline Outcome run_every_unit(Driver& driver, uint32_t items) {
  static const CodeObject object = compile_file(
      std::filesystem::path(HEDDLE_SOURCE_DIR) / "tests/tools/synth/netlist/every_unit.cl", {},
      driver.target());
  Program program = driver.load(object);
  std::vector<uint8_t> bytes(size_t{4} * items);
  std::iota(bytes.begin(), bytes.end(), uint8_t{1});
  const Buffer in = driver.allocate("in", bytes.size());
  const Buffer out = driver.allocate("out", 3 * bytes.size() + 4);
  driver.write(in, bytes);
  const LaunchStatistics statistics =
      driver.launch(program, {.grid = {items}, .group = {16}, .arguments = {in, out}});
  return {driver.read(out), statistics};
}

}  // namespace heddle
