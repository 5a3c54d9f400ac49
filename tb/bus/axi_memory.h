// The memory behind the core's AXI4 master port.
//
// A read's first beat, and a write's response, come `latency` cycles after the request. A read sees
// the memory as it was when it was asked, and a write lands only when it is answered, so a master
// that relies on any order between the two reads stale data.
#pragma once

#include "isa/emulator/device_memory.h"
#include "tb/bus/axi_slave.h"

namespace heddle {

class AxiMemory final : public AxiSlave {
 public:
  AxiMemory(const Ports& ports, DeviceMemory& memory, const AxiTiming& timing, AxiObserver observer)
      : AxiSlave(ports, timing, std::move(observer)), memory_(memory) {}

 private:
  void open(Burst& burst) override {
    if (!memory_.holds(burst.address, burst.size)) {
      refuse(burst, Outcome::decode_error);
    } else if (timing_.error_period != 0 && random_() % timing_.error_period == 0) {
      refuse(burst, Outcome::slave_error);
    }
  }

  void begin_read(Burst& read) override {
    read.due = cycle() + delay();
    if (read.outcome != Outcome::okay) return;
    read.data = memory_.at(read.address);
    if (chance(2)) return;  // Then each beat reads the memory as it is by then.
    read.buffer.assign(read.data, read.data + read.size);
    read.data = read.buffer.data();
  }

  void begin_write(Burst& write) override { write.due = cycle() + delay(); }

  void land(const Burst& write) override {
    for (const WrittenByte& byte : write.bytes) *memory_.at(byte.address) = byte.value;
  }

  DeviceMemory& memory_;
};

}  // namespace heddle
