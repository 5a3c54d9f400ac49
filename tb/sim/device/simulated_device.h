#pragma once

#include <memory>

#include "tb/sim/device/monitors.h"
#include "tb/sim/model/verilated_model.h"

namespace heddle {

inline constexpr uint64_t reset_cycles = 16;

void reset_model(Model& model);

// The ticks of a model in which these cycles since reset pass.
constexpr TickRange ticks_of(uint64_t first_cycle, uint64_t last_cycle) {
  const auto tick = [](uint64_t cycle) { return std::max(cycle, cycle + reset_cycles); };
  return {tick(first_cycle), tick(last_cycle), tick(0)};
}

// A model of heddle_gpu, made for `config`, in its testbench: reset, AXI memory and monitors.
std::unique_ptr<Device> make_simulated_device(std::unique_ptr<Model> model, const Config& config,
                                              const TestbenchOptions& options = {});

}  // namespace heddle
