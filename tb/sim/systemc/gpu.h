// The core as a SystemC module; docs/guides/systemc.md describes it.
#pragma once

#include <filesystem>
#include <memory>
#include <systemc>
#include <tlm>

#include "gen/config/config.h"

namespace heddle {
class DeviceMemory;
}

namespace heddle::systemc {

class ClockedCore;

struct GpuOptions {
  sc_core::sc_time period{10, sc_core::SC_NS};
  // What the memory port's read and write beats may move together; 0 for a beat each way.
  int bytes_per_cycle = 0;
  // Promises that writes take effect in the order of their calls. Otherwise a write waits until
  // the earlier ones that it overlaps have returned.
  bool ordered_writes = false;
  bool check = true;             // Lockstep, for the launches of a Host.
  bool check_cycles = true;      // With `check`: the reference models of every cycle too.
  std::filesystem::path wave{};  // An FST file, complete once the Gpu is destroyed.
};

class Gpu : public sc_core::sc_module {
 public:
  // Builds the Verilator model of `config`, unless it is cached.
  Gpu(const sc_core::sc_module_name& name, const Config& config, const GpuOptions& options = {});
  ~Gpu() override;

  tlm::tlm_target_socket<> registers{"registers"};
  tlm::tlm_initiator_socket<> memory{"memory"};
  sc_core::sc_port<sc_core::sc_signal_inout_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> irq{"irq"};

 private:
  friend class Host;
  Config config_;
  std::unique_ptr<DeviceMemory> memory_copy_;  // What the checkers take memory to hold.
  std::unique_ptr<ClockedCore> core_;
};

}  // namespace heddle::systemc
