#include "tb/device/simulated_device.h"

#include <exception>
#include <utility>

#include "isa/emulator/modelled_device.h"
#include "isa/support/error.h"
#include "tb/axi/axi_lite_master.h"
#include "tb/axi/axi_memory.h"
#include "tb/lockstep/trace_port.h"

namespace heddle {
namespace {

constexpr int reset_cycles = 16;
// Far longer than any unit works in silence: a 64-lane division, or a sweep of a cache's tags.
constexpr uint64_t longest_silence = 16384;

class SimulatedDevice final : public ModelledDevice {
 public:
  SimulatedDevice(std::unique_ptr<Model> model, const Config& config,
                  const TestbenchOptions& options)
      : ModelledDevice(config.memory.size_mib),
        model_(std::move(model)),
        target_(config.target()),
        line_bytes_(static_cast<uint32_t>(config.l1.line)),
        check_(options.check),
        axi_(model_->ports(), memory_,
             {config.memory.latency, config.memory.bytes_per_cycle, options.memory_stress_seed,
              options.memory_error_period},
             observer()),
        control_(model_->ports(), [this] { tick(); }),
        trace_(model_->ports(), target_.schedulers),
        irq_(port_named(model_->ports(), "irq")) {
    const Pin reset(port_named(model_->ports(), "rst"));
    reset.set(true);
    for (int cycle = 0; cycle < reset_cycles; ++cycle) model_->tick();
    reset.set(false);
  }

  uint32_t read_register(Register offset) override {
    return control_.read(static_cast<uint32_t>(offset));
  }
  void write_register(Register offset, uint32_t value) override {
    control_.write(static_cast<uint32_t>(offset), value);
  }

  [[nodiscard]] uint64_t memory_base() const override { return axi_memory_base; }

  Activity run(uint64_t cycles) override {
    for (; cycles > 0 && !irq_.get() && !finding_; --cycles) tick();
    throw_finding();
    if (irq_.get()) return Activity::interrupt;
    const uint64_t patience = longest_silence + axi_.longest_wait();
    if (cycle_ - std::max(last_record_, axi_.last_transfer()) > patience) {
      if (lockstep_) lockstep_->require_no_fault(cycle_);
      return Activity::stalled;
    }
    return lockstep_ && lockstep_->endless(cycle_, patience) ? Activity::endless_loop
                                                             : Activity::running;
  }

  void begin_launch(const LaunchHints& hints) override {
    if (check_) lockstep_ = std::make_unique<Lockstep>(target_, line_bytes_, memory_, hints);
    answered_error_ = false;
    last_record_ = cycle_;
  }

  void finish_launch() override {
    if (!axi_.idle()) {
      fail(Status::hardware_wrong,
           "the hardware is wrong at cycle {}: the launch ended while memory was still at work",
           cycle_);
    }
    const FaultRecord fault = read_fault();
    if (answered_error_ && fault.cause == Fault::none) {
      fail(Status::hardware_wrong,
           "the hardware is wrong at cycle {}: memory answered with an error, but the core raised "
           "no fault",
           cycle_);
    }
    CounterValues counters{};
    for (size_t i = 0; lockstep_ && i < counters.size(); ++i) {
      const uint32_t offset = counter_offset(counter_table[i].counter);
      counters[i] = control_.read(offset);
      counters[i] |= uint64_t{control_.read(offset + 4)} << 32;
    }
    throw_finding();
    if (const std::unique_ptr<Lockstep> lockstep = std::move(lockstep_)) {
      lockstep->finish(cycle_, fault, counters);
    }
  }

  void abandon_launch() override {
    lockstep_.reset();
    finding_ = nullptr;
  }

 private:
  void tick() {
    if (trace_.active()) {
      last_record_ = cycle_;
      with_lockstep([&] { trace_.deliver(cycle_, *lockstep_); });
    }
    axi_.step(cycle_);
    model_->tick();
    ++cycle_;
  }

  // What a checker finds waits for run(), so that no bus is left in the middle of a cycle.
  template <typename Check>
  void with_lockstep(Check check) {
    if (!lockstep_) return;
    try {
      check();
    } catch (const Error&) {
      record_finding(std::current_exception());
    }
  }

  void record_finding(std::exception_ptr finding) {
    if (!finding_) finding_ = std::move(finding);
    lockstep_.reset();
  }

  void throw_finding() {
    if (finding_) std::rethrow_exception(std::exchange(finding_, nullptr));
  }

  AxiObserver observer() {
    return {.write =
                [this](const std::vector<WrittenByte>& bytes) {
                  with_lockstep([&] { lockstep_->bus_write(cycle_, bytes); });
                },
            .error =
                [this] {
                  // What the core does with the garbage until it faults is not defined.
                  answered_error_ = true;
                  lockstep_.reset();
                },
            .violation =
                [this](const std::string& rule) {
                  record_finding(std::make_exception_ptr(
                      Error(Status::hardware_wrong,
                            fmt::format("the hardware breaks AXI at cycle {}: {}", cycle_, rule))));
                }};
  }

  FaultRecord read_fault() {
    const auto cause = static_cast<Fault>(read_register(Register::fault_cause));
    if (cause == Fault::none) return {};
    const uint32_t source = read_register(Register::fault_source);
    return {cause, read_register(Register::fault_pc), read_register(Register::fault_address),
            (source >> 8) & 0xFF, source & 0xFF};
  }

  std::unique_ptr<Model> model_;
  Target target_;
  uint32_t line_bytes_;
  bool check_;
  AxiMemory axi_;
  AxiLiteMaster control_;
  TracePort trace_;
  Pin irq_;
  std::unique_ptr<Lockstep> lockstep_;
  std::exception_ptr finding_;
  bool answered_error_ = false;
  uint64_t cycle_ = 0;  // Since reset.
  uint64_t last_record_ = 0;
};

}  // namespace

std::unique_ptr<Device> make_simulated_device(std::unique_ptr<Model> model, const Config& config,
                                              const TestbenchOptions& options) {
  return std::make_unique<SimulatedDevice>(std::move(model), config, options);
}

}  // namespace heddle
