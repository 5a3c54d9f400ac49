#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <random>

#include "tb/sim/model/model.h"

namespace heddle {

// Reads and writes the core's registers, one at a time. A slave that does not answer, or answers
// with an error, is Status::hardware_wrong.
class AxiLiteMaster {
 public:
  // `tick` ends a cycle of the whole testbench. With a seed other than 0, a write's address and
  // data come apart, its bytes come in two parts, reads overlap, and responses are left waiting.
  AxiLiteMaster(const Ports& ports, std::function<void()> tick, uint64_t stress_seed = 0);

  uint32_t read(uint32_t address);
  void write(uint32_t address, uint32_t value);
  void write_bytes(uint32_t address, uint32_t value, uint32_t strobes);

 private:
  struct Channel {
    Channel(const Ports& ports, const std::string& name, const std::string& field);
    Pin valid;
    Pin ready;
    Port payload;
  };

  void await(const Channel& response, uint32_t address, bool next_waits = false);
  void step();
  void dawdle();

  std::function<void()> tick_;
  std::optional<std::mt19937_64> random_;
  Channel aw_;
  Channel w_;
  Channel b_;
  Channel ar_;
  Channel r_;
  Port rdata_;
  Port wstrb_;
};

}  // namespace heddle
