// A Verilated GPU as a system on a chip has it: registers, an interrupt, and memory at an address.
#pragma once

#include <span>

#include "gen/generate.h"
#include "tb/bus/axi_lite_master.h"
#include "tb/bus/axi_slaves.h"
#include "tb/sim/device/simulated_device.h"

namespace heddle {

class BareGpu {
 public:
  static constexpr uint64_t memory_address = axi_memory_base;

  BareGpu(const Config& config, std::span<uint8_t> memory)
      : model_(load_model(generate_verilog(config), "heddle_gpu", {.initial_state_seed = 1})),

        registers_(model_->ports(), [this] { tick(); }) {
    for (int master = 0; master < config.axi.masters; ++master)
      memories_.emplace_back(model_->ports(), config.axi_name(master), memory, strays_);
    reset_model(*model_);
  }

  AxiLiteMaster& registers() { return registers_; }
  [[nodiscard]] bool irq() const { return model_->ports().at("irq").get() != 0; }
  // Accesses that would have reached the rest of the system.
  [[nodiscard]] int strays() const { return strays_; }

  void run_until_irq(int cycles) {
    for (; cycles > 0 && !irq(); --cycles) tick();
  }

 private:
  struct Memory final : AxiSlave {
    Memory(const Ports& ports, const std::string& name, std::span<uint8_t> memory, int& strays)
        : AxiSlave(ports, name, {.latency = 10}, {}), bytes(memory), strays(strays) {}

    void open(Burst& burst) override {
      if (burst.address < bytes.size()) return;
      ++strays;
      refuse(burst, Outcome::decode_error);
    }
    void begin_read(Burst& read) override {
      read.due = cycle() + delay();
      if (read.outcome == Outcome::okay) read.data = &bytes[read.address];
    }
    void begin_write(Burst& write) override { write.due = cycle() + delay(); }
    void land(const Burst& write) override {
      for (const WrittenByte& byte : write.bytes) bytes[byte.address] = byte.value;
    }

    std::span<uint8_t> bytes;
    int& strays;
  };

  void tick() {
    memories_.step(cycle_++);
    model_->tick();
  }

  std::unique_ptr<Model> model_;
  AxiSlaves<Memory> memories_;
  int strays_ = 0;
  AxiLiteMaster registers_;
  uint64_t cycle_ = 0;
};

}  // namespace heddle
