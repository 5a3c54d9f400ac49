// The memory behind an AXI4 master of the GPU.
//
// A read's first beat, and a write's response, come `latency` cycles after the request, or after
// the DRAM has served it. A read sees
// the memory as it was when it was asked, and a write lands only when it is answered, so a master
// that relies on any order between the two reads stale data.
#pragma once

#include "isa/emulator/device_memory.h"
#include "tb/bus/axi_slave.h"
#include "tb/bus/dram.h"

namespace heddle {

class AxiMemory final : public AxiSlave {
 public:
  // Several masters may share the DRAM, which outlives this.
  AxiMemory(const Ports& ports, const std::string& name, DeviceMemory& memory,
            const AxiTiming& timing, AxiObserver observer, Dram* dram = nullptr)
      : AxiSlave(ports, name, timing, std::move(observer)), memory_(memory), dram_(dram) {
    due_in_order_ = dram_ == nullptr;
  }

  [[nodiscard]] uint64_t longest_wait() const override {
    return AxiSlave::longest_wait() + (dram_ != nullptr ? dram_->longest_pause() : 0);
  }

 private:
  void begin_cycle() override {
    if (dram_ != nullptr) dram_->advance(cycle());
  }

  void schedule(Burst& burst, bool writes) {
    if (dram_ != nullptr && burst.outcome == Outcome::okay) {
      dram_->submit(cycle(), burst.address, burst.size, writes, burst.due, delay());
    } else {
      burst.due = cycle() + delay();
    }
  }

  void open(Burst& burst) override {
    if (!memory_.holds(burst.address, burst.size)) {
      refuse(burst, Outcome::decode_error);
    } else if (timing_.error_period != 0 && random_() % timing_.error_period == 0) {
      refuse(burst, Outcome::slave_error);
    }
  }

  void begin_read(Burst& read) override {
    schedule(read, false);
    if (read.outcome != Outcome::okay) return;
    read.data = memory_.at(read.address);
    if (chance(2)) return;  // Then each beat reads the memory as it is by then.
    read.buffer.assign(read.data, read.data + read.size);
    read.data = read.buffer.data();
  }

  void begin_write(Burst& write) override { schedule(write, true); }

  void land(const Burst& write) override {
    for (const WrittenByte& byte : write.bytes) *memory_.at(byte.address) = byte.value;
  }

  DeviceMemory& memory_;
  Dram* dram_;
};

}  // namespace heddle
