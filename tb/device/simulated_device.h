#pragma once

#include <memory>

#include "gen/config/config.h"
#include "isa/device.h"
#include "tb/model/model.h"

namespace heddle {

struct TestbenchOptions {
  bool check = true;                // Lockstep. The AXI rules are checked either way.
  uint64_t memory_stress_seed = 0;  // See AxiTiming.
  uint32_t memory_error_period = 0;
};

// A model of heddle_gpu, made for `config`, in its testbench: reset, AXI memory and lockstep.
std::unique_ptr<Device> make_simulated_device(std::unique_ptr<Model> model, const Config& config,
                                              const TestbenchOptions& options = {});

}  // namespace heddle
