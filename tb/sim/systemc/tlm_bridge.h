// Turns each burst of the core's AXI4 port into a b_transport call.
//
// Every burst in flight has a thread of its own. With nb_transport, a loosely-timed target's
// socket would send no END_REQ before its response, and so take only one request at a time.
#pragma once

#include <deque>
#include <list>
#include <tlm>

#include "isa/emulator/device_memory.h"
#include "tb/bus/axi_slave.h"
#include "tb/sim/systemc/gpu.h"

namespace heddle::systemc {

class TlmBridge final : public AxiSlave {
 public:
  TlmBridge(const Ports& ports, const std::string& name, tlm::tlm_initiator_socket<>& socket,
            const GpuOptions& options, uint64_t stress_seed, AxiObserver observer);

  // Device memory lies at `base`. Answered writes also go to `copy`, if there is one.
  void map(uint64_t base, DeviceMemory* copy);
  // Whether the target has yet to finish something, for which the core is not to blame.
  [[nodiscard]] bool waits_for_target() const { return !calls_.empty(); }
  [[nodiscard]] uint64_t slowest_answer() const { return slowest_answer_; }  // In cycles.

 private:
  struct Call {
    Burst* burst;
    bool writes;
    bool begun = false;
  };
  using Calls = std::list<Call>;

  void begin_read(Burst& read) override;
  void begin_write(Burst& write) override;
  void land(const Burst& write) override;

  [[nodiscard]] bool may_begin(Calls::const_iterator call) const;
  void begin_calls();
  void work();
  tlm::tlm_response_status perform(const Call& call);

  tlm::tlm_initiator_socket<>& socket_;
  sc_core::sc_time period_;
  bool ordered_writes_;
  DeviceMemory* copy_ = nullptr;
  Calls calls_;                           // That have not returned, oldest first.
  std::deque<Calls::iterator> ready_;     // For the next threads that wake.
  std::deque<sc_core::sc_event> wakers_;  // One for each thread.
  std::vector<sc_core::sc_event*> sleepers_;
  uint64_t slowest_answer_ = 0;
};

}  // namespace heddle::systemc
