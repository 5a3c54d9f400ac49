#include "tb/sim/systemc/gpu.h"

#include "support/error.h"
#include "tb/sim/device/simulated_device.h"
#include "tb/sim/systemc/clocked_core.h"

namespace heddle::systemc {
namespace {

tlm::tlm_response_status judge(const tlm::tlm_generic_payload& payload) {
  constexpr unsigned word_bytes = 4;
  const uint64_t address = payload.get_address();
  if (address >> register_address_bits != 0 || address % word_bytes != 0) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (payload.get_data_length() != word_bytes || payload.get_streaming_width() < word_bytes) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  for (unsigned i = 0; payload.get_byte_enable_ptr() != nullptr && i < word_bytes; ++i) {
    const unsigned length = payload.get_byte_enable_length();
    if (length == 0 || payload.get_byte_enable_ptr()[i % length] != TLM_BYTE_ENABLED) {
      return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
  }
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace

Gpu::Gpu(const sc_core::sc_module_name& name, const Config& config, const GpuOptions& options)
    : sc_module(name),
      config_(config),
      memory_copy_(std::make_unique<DeviceMemory>(config.memory.size_mib)) {
  if (options.period == sc_core::SC_ZERO_TIME || options.bytes_per_cycle < 0) {
    fail(Status::bad_input, "{} needs a period above 0, and a bytes_per_cycle of 0 or more",
         this->name());
  }
  std::unique_ptr<Model> model =
      load_model(generate_verilog(config), "heddle_gpu",
                 {.wave = options.wave, .wave_ticks = ticks_of(0, UINT64_MAX)});
  core_ = std::make_unique<ClockedCore>(
      "core", std::move(model), config, *memory_copy_, options,
      TestbenchOptions{.check = options.check, .check_cycles = options.check_cycles});
  registers.bind(core_->registers);
  core_->memory.bind(memory);
  core_->irq.bind(irq);
}

Gpu::~Gpu() = default;

ClockedCore::ClockedCore(const sc_core::sc_module_name& name, std::unique_ptr<Model> model,
                         const Config& config, const DeviceMemory& contents,
                         const GpuOptions& options, const TestbenchOptions& checks)
    : sc_module(name),
      model_(std::move(model)),
      monitors_(model_->ports(), config, contents, checks),
      control_(model_->ports(), [this] { tick(); }),
      irq_pin_(port_named(model_->ports(), "irq")),
      period_(options.period) {
  for (int master = 0; master < config.axi.masters; ++master) {
    bridges_.emplace_back(model_->ports(), config.axi_name(master), memory, options,
                          seed_of_master(checks.memory_stress_seed, master),
                          monitors_.axi_observer());
  }
  reset_model(*model_);
  registers.register_b_transport(this, &ClockedCore::b_transport);
  spawn_with_full_stack("clock", [this] { keep_clocking(); });
}

void ClockedCore::attach_device(uint64_t memory_base, DeviceMemory* copy) {
  has_device_ = true;
  for (TlmBridge& bridge : bridges_) bridge.map(memory_base, copy);
}

void ClockedCore::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(judge(payload));
  if (payload.is_response_error() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
  if (delay != sc_core::SC_ZERO_TIME) wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
  RegisterAccess access{payload};
  accesses_.push_back(&access);
  wait(access.done);
  if (access.failure) std::rethrow_exception(access.failure);
}

void ClockedCore::keep_clocking() {
  for (;;) {
    wait(period_);
    at_edge_ = true;
    // An access that comes at an edge misses it, whichever process runs first.
    if (!accesses_.empty() && accesses_.front()->since < sc_core::sc_time_stamp()) {
      serve(*accesses_.front());
      accesses_.pop_front();
    } else {
      tick();
    }
  }
}

void ClockedCore::serve(RegisterAccess& access) {
  const auto address = static_cast<uint32_t>(access.payload.get_address());
  uint32_t value = 0;
  try {
    if (access.payload.is_read()) {
      value = control_.read(address);
      std::memcpy(access.payload.get_data_ptr(), &value, sizeof value);
    } else {
      std::memcpy(&value, access.payload.get_data_ptr(), sizeof value);
      control_.write(address, value);
    }
  } catch (const Error&) {
    access.failure = std::current_exception();
  }
  access.done.notify();
}

void ClockedCore::tick() {
  if (!std::exchange(at_edge_, false)) wait(period_);
  bridges_.step(monitors_.cycle());
  monitors_.sample();
  model_->tick();
  if (irq.size() != 0) irq->write(irq_pin_.get());
  if (run_end_ != 0 && run_is_over()) run_over_.notify();
  if (!has_device_ && monitors_.has_finding()) activity();
}

bool ClockedCore::run_is_over() const {
  return monitors_.cycle() >= run_end_ || irq_pin_.get() || monitors_.has_finding();
}

Activity ClockedCore::run(uint64_t cycles) {
  run_end_ = monitors_.cycle() + std::min(cycles, UINT64_MAX - monitors_.cycle());
  if (!run_is_over()) wait(run_over_);
  run_end_ = 0;
  return activity();
}

Activity ClockedCore::activity() {
  const bool waits = std::ranges::any_of(bridges_, &TlmBridge::waits_for_target);
  return monitors_.activity(
      waits ? monitors_.cycle() : bridges_.most(&TlmBridge::last_transfer),
      bridges_.most(&TlmBridge::longest_wait) + 2 * bridges_.most(&TlmBridge::slowest_answer));
}

}  // namespace heddle::systemc
