#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>
#include <exception>
#include <utility>

#include "tb/bus/axi_lite_master.h"
#include "tb/bus/axi_slaves.h"
#include "tb/sim/device/monitors.h"
#include "tb/sim/systemc/gpu.h"
#include "tb/sim/systemc/tlm_bridge.h"

namespace heddle::systemc {

// A thread's usual stack is too small for a large model, or for the compiler.
template <typename Function>
void spawn_with_full_stack(const char* name, const Function& function) {
  sc_core::sc_spawn_options options;
  options.set_stack_size(8 << 20);
  sc_core::sc_spawn(function, name, &options);
}

// The inside of a Gpu: a model and its monitors, and the thread that clocks them. Reset takes no
// time, and cycle n ends at (n + 1) periods.
class ClockedCore : public sc_core::sc_module {
 public:
  // `contents` holds what the core's reads see, and outlives this.
  ClockedCore(const sc_core::sc_module_name& name, std::unique_ptr<Model> model,
              const Config& config, const DeviceMemory& contents, const GpuOptions& options,
              const TestbenchOptions& checks);

  tlm_utils::simple_target_socket<ClockedCore> registers{"registers"};
  tlm_utils::simple_initiator_socket<ClockedCore> memory{"memory"};
  decltype(Gpu::irq) irq{"irq"};

  // A Device will collect what the checkers find, which otherwise ends the simulation. See
  // TlmBridge::map.
  void attach_device(uint64_t memory_base, DeviceMemory* copy);
  [[nodiscard]] bool has_device() const { return has_device_; }
  Monitors& monitors() { return monitors_; }
  [[nodiscard]] bool memory_idle() const { return bridges_.idle(); }
  // Device::run, for a thread.
  Activity run(uint64_t cycles);

 private:
  struct RegisterAccess {
    tlm::tlm_generic_payload& payload;
    sc_core::sc_time since = sc_core::sc_time_stamp();
    sc_core::sc_event done{};
    std::exception_ptr failure{};
  };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void keep_clocking();
  void serve(RegisterAccess& access);
  void tick();
  [[nodiscard]] bool run_is_over() const;
  Activity activity();

  std::unique_ptr<Model> model_;
  Monitors monitors_;
  AxiSlaves<TlmBridge> bridges_;  // All use the one socket.
  AxiLiteMaster control_;
  Pin irq_pin_;
  sc_core::sc_time period_;
  std::deque<RegisterAccess*> accesses_;
  bool at_edge_ = false;  // The thread has waited for an edge, and not used it yet.
  bool has_device_ = false;
  uint64_t run_end_ = 0;  // The cycle that `run` waits for, or 0.
  sc_core::sc_event run_over_;
};

}  // namespace heddle::systemc
