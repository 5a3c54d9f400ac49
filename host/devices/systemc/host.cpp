#include "host/devices/systemc/host.h"

#include "support/error.h"
#include "tb/sim/systemc/clocked_core.h"
#include "tb/sim/systemc/transfer.h"

namespace heddle::systemc {
namespace {

constexpr uint32_t burst_bytes = 64;
constexpr uint32_t page_bytes = 4096;

// Reaches registers and memory through the platform, and keeps the checkers' copy of memory.
class PlatformDevice final : public Device {
 public:
  PlatformDevice(Host& host, ClockedCore& core, DeviceMemory& copy, const AddressMap& map)
      : host_(host), core_(core), copy_(copy), map_(map) {}

  uint32_t read_register(Register offset) override {
    return systemc::read_register(host_.registers, map_.registers, offset);
  }
  void write_register(Register offset, uint32_t value) override {
    systemc::write_register(host_.registers, map_.registers, offset, value);
  }

  [[nodiscard]] uint64_t memory_base() const override { return map_.memory; }
  [[nodiscard]] bool has_other_writers() const override { return true; }
  [[nodiscard]] uint32_t memory_bytes() const override { return map_.memory_bytes; }
  void read_memory(uint32_t address, std::span<uint8_t> bytes) override {
    move(tlm::TLM_READ_COMMAND, address, bytes);
  }
  void write_memory(uint32_t address, std::span<const uint8_t> bytes) override {
    copy_.write(address, bytes);
    move(tlm::TLM_WRITE_COMMAND, address, {copy_.at(address), bytes.size()});
  }
  void clear_memory(uint32_t address, uint32_t size) override {
    copy_.clear(address, size);
    move(tlm::TLM_WRITE_COMMAND, address, {copy_.at(address), size});
  }

  Activity run(uint64_t cycles) override { return core_.run(cycles); }

  void begin_launch(const LaunchHints& hints) override {
    for (const Buffer& buffer : hints.buffers) refresh_copy(buffer.address, buffer.size);
    refresh_copy(hints.private_base, hints.private_bytes);
    core_.monitors().begin_launch(hints);
  }
  void finish_launch() override {
    core_.monitors().finish_launch(core_.memory_idle(),
                                   [this](Register offset) { return read_register(offset); });
  }
  void abandon_launch() override { core_.monitors().abandon_launch(); }
  void abandon_queue(uint32_t queue) override { core_.monitors().abandon_queue(queue); }

 private:
  // Calls `action` with each part of `bytes` that lies within one multiple of `boundary`.
  template <typename Action>
  void in_parts(uint32_t address, std::span<uint8_t> bytes, uint32_t boundary, Action action) {
    while (!bytes.empty()) {
      const size_t size = std::min<size_t>(bytes.size(), boundary - address % boundary);
      action(map_.memory + address, bytes.first(size));
      address += static_cast<uint32_t>(size);
      bytes = bytes.subspan(size);
    }
  }

  void move(tlm::tlm_command command, uint32_t address, std::span<uint8_t> bytes) {
    in_parts(address, bytes, burst_bytes, [&](uint64_t at, std::span<uint8_t> part) {
      Transfer{command, at, part}.require(host_.memory);
    });
  }

  // Other initiators may have written there. A target without debug transport changes nothing.
  void refresh_copy(uint32_t address, uint32_t size) {
    in_parts(address, {copy_.at(address), size}, page_bytes,
             [&](uint64_t at, std::span<uint8_t> part) {
               tlm::tlm_generic_payload payload;
               Transfer{tlm::TLM_READ_COMMAND, at, part}.describe(payload);
               host_.memory->transport_dbg(payload);
             });
  }

  Host& host_;
  ClockedCore& core_;
  DeviceMemory& copy_;
  AddressMap map_;
};

}  // namespace

// Blocking calls without DMI never use it.
struct Host::BackwardPath final : tlm::tlm_bw_transport_if<> {
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    fail(Status::failure, "a target answered a blocking call through nb_transport_bw");
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}
};

Host::Host(const sc_core::sc_module_name& name, Gpu& gpu, const AddressMap& map,
           std::function<void(Driver&)> program, DriverOptions options)
    : sc_module(name), backward_path_(std::make_unique<BackwardPath>()) {
  ClockedCore& core = *gpu.core_;
  DeviceMemory& copy = *gpu.memory_copy_;
  if (core.has_device()) fail(Status::bad_input, "{} has a Host already", gpu.name());
  if (map.memory % page_bytes != 0 || map.memory_bytes == 0 || map.memory_bytes > copy.size()) {
    fail(Status::bad_input,
         "{}: device memory has {} bytes at {:#x}, but must start at a multiple of 4096 and have "
         "from 1 to {} bytes, as memory.size_mib says",
         this->name(), map.memory_bytes, map.memory, copy.size());
  }
  core.attach_device(map.memory, &copy);
  registers.bind(*backward_path_);
  memory.bind(*backward_path_);
  spawn_with_full_stack("program", [this, &core, &copy, map, config = gpu.config_,
                                    program = std::move(program), options = std::move(options)] {
    Driver driver(std::make_unique<PlatformDevice>(*this, core, copy, map), options);
    driver.set_scheduling(config.scheduler);
    driver.set_sharing(config);
    program(driver);
  });
}

Host::~Host() = default;

}  // namespace heddle::systemc
