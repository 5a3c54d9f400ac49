#pragma once

#include <map>

#include "tb/check/lockstep/lockstep.h"
#include "tb/sim/device/monitors.h"
#include "tb/sim/device/results.h"
#include "tb/trace/shared_trace_port.h"

namespace heddle {

// Follows the kernels of a shared GPU, each with a Lockstep of its own. What is wrong with the
// hardware is thrown. What is wrong with a kernel goes to `report`, and the others are still
// checked.
class SharedMonitor {
 public:
  SharedMonitor(const Ports& ports, const Config& config, const DeviceMemory& memory,
                const TestbenchOptions& options, std::function<void(const KernelError&)> report);

  [[nodiscard]] bool active() const { return trace_.active(); }
  void sample(uint64_t cycle);
  void bus_write(uint64_t cycle, const std::vector<WrittenByte>& bytes);
  void bus_answer(uint32_t address);
  void bus_error(uint32_t address) { refused_.insert(address); }

  // Throws a KernelError if no kernel will ever end.
  void require_an_end(uint64_t cycle, uint64_t patience);
  void require_no_fault(uint64_t cycle) const;

  // A packet is about to be queued.
  void expect(const LaunchHints& hints);
  // The packet of slot_select has ended.
  void finish(uint64_t cycle, const RegisterReader& read);
  void abandon_queue(uint32_t queue);
  void abandon_all();
  // Until the GPU has been idle.
  void stop_checking();

 private:
  struct Slot {
    std::optional<LaunchHints> hints;  // Not for a packet that the driver knows nothing of.
    std::unique_ptr<Lockstep> lockstep;
    bool is_followed = false;  // Until it dies or is found at fault.
    bool is_excused = false;   // It need not end well.
    bool is_observed = false;
  };

  void begin_kernel(uint64_t cycle, const KernelRecord& record);
  void end_kernel(uint64_t cycle, uint32_t number);
  void stop_observing(uint32_t number);
  void let_go(uint32_t number);
  void check(const SharedTraceCycle& trace);
  template <typename Kind>
  void follow(const Kind& record);

  const Ports& ports_;
  const Config& config_;
  const DeviceMemory& memory_;
  TestbenchOptions options_;
  std::function<void(const KernelError&)> report_;
  SharedTracePort trace_;
  std::map<std::pair<uint32_t, uint32_t>, LaunchHints> expected_;  // By queue and number.
  std::optional<SharedMemory> shared_;                             // While kernels are checked.
  std::vector<Slot> slots_;
  uint32_t running_ = 0;
  std::set<uint32_t> refused_;  // Addresses of the bursts that memory has answered with an error.
};

}  // namespace heddle
