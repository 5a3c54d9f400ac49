#include "host/driver/driver.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "gen/config/tuning.h"
#include "host/driver/launch_plan.h"
#include "host/driver/supervisor.h"
#include "isa/finalizer/finalizer.h"
#include "isa/opencl/printf_buffer.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

constexpr uint32_t ring_packets = 4;

void check_range(const Buffer& buffer, uint32_t offset, size_t bytes) {
  if (offset + uint64_t{bytes} <= buffer.size) return;
  fail(Status::bad_input, "{} bytes at offset {} do not fit buffer '{}', which has {}", bytes,
       offset, buffer.name, buffer.size);
}

// Device memory that lasts for one launch.
class Scratch {
 public:
  explicit Scratch(Allocator& allocator) : allocator_(allocator) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    for (const uint32_t address : addresses_) allocator_.release(address);
  }

  uint32_t take(const std::string& name, uint64_t bytes) {
    return addresses_.emplace_back(
        allocator_.allocate(name, bytes, Allocator::Use::driver).address);
  }

 private:
  Allocator& allocator_;
  std::vector<uint32_t> addresses_;
};

// In order of address. One buffer may serve under several names, so an argument's own wins.
std::vector<Buffer> as_named_by(std::vector<Buffer> buffers, const Launch& launch) {
  std::ranges::sort(buffers, {}, &Buffer::address);
  for (const Argument& argument : launch.arguments) {
    const auto* given = std::get_if<Buffer>(&argument);
    if (given == nullptr) continue;
    const auto same = std::ranges::lower_bound(buffers, given->address, {}, &Buffer::address);
    if (same != buffers.end() && same->address == given->address) same->name = given->name;
  }
  return buffers;
}

}  // namespace

Target read_target(Device& device) {
  if (device.read_register(Register::magic) != heddle_magic) {
    fail(Status::failure, "the device is not a Heddle core: its magic register reads {:#x}",
         device.read_register(Register::magic));
  }
  if (const uint32_t version = device.read_register(Register::version);
      version != register_map_version) {
    fail(Status::failure, "the core has version {} of the register map, and this driver version {}",
         version, register_map_version);
  }
  const auto number = [&](Register offset) {
    return static_cast<int>(device.read_register(offset));
  };
  const auto has = [features = number(Register::features)](Feature feature) {
    return ((features >> static_cast<int>(feature)) & 1) != 0;
  };
  return {.lanes = number(Register::lanes),
          .warps = number(Register::warps),
          .schedulers = number(Register::schedulers),
          .groups = number(Register::groups),
          .register_rows = number(Register::register_rows),
          .register_banks = number(Register::register_banks),
          .register_read_ports = number(Register::register_read_ports),
          .group_memory_bytes = number(Register::group_memory_bytes),
          .floating = has(Feature::floating),
          .native = has(Feature::native),
          .atomics = has(Feature::atomics)};
}

const Kernel& Program::kernel(const std::string& name) const { return find_kernel(object_, name); }

Driver::Driver(std::unique_ptr<Device> device, DriverOptions options)
    : device_(std::move(device)),
      options_(std::move(options)),
      target_(read_target(*device_)),
      allocator_(device_->memory_bytes()),
      ring_(allocator_
                .allocate("the packet ring", ring_packets * sizeof(DispatchPacket),
                          Allocator::Use::driver)
                .address) {
  const uint64_t base = device_->memory_base();
  device_->write_register(Register::memory_base_low, static_cast<uint32_t>(base));
  device_->write_register(Register::memory_base_high, static_cast<uint32_t>(base >> 32));
  device_->write_register(Register::queue_base, ring_);
  device_->write_register(Register::queue_size, ring_packets);
  device_->write_register(Register::interrupt_enable, 1);
}

void Driver::set_scheduling(const Config::Scheduler& scheduler) {
  const uint32_t number = policy_number(scheduler.policy);
  if (((device_->read_register(Register::policies) >> number) & 1) == 0) {
    fail(Status::bad_input, "the core was built without the scheduling policy '{}'",
         scheduler.policy);
  }
  device_->write_register(Register::policy, number);
  for (const Tuning& row : tuning_table) {
    device_->write_register(row.offset, static_cast<uint32_t>(scheduler.*row.value));
  }
}

Buffer Driver::allocate(const std::string& name, uint64_t bytes) {
  Buffer buffer = allocator_.allocate(name, bytes, Allocator::Use::kernel);
  device_->clear_memory(buffer.address, buffer.size);
  return buffer;
}

void Driver::release(const Buffer& buffer) { allocator_.release(buffer.address); }

void Driver::write(const Buffer& buffer, std::span<const uint8_t> bytes, uint32_t offset) {
  check_range(buffer, offset, bytes.size());
  device_->write_memory(buffer.address + offset, bytes);
}

void Driver::read(const Buffer& buffer, std::span<uint8_t> bytes, uint32_t offset) {
  check_range(buffer, offset, bytes.size());
  device_->read_memory(buffer.address + offset, bytes);
}

std::vector<uint8_t> Driver::read(const Buffer& buffer) {
  std::vector<uint8_t> bytes(buffer.size);
  read(buffer, bytes);
  return bytes;
}

Program Driver::load(CodeObject object) const {
  Program program;
  program.object_ = object.target == target_ ? std::move(object)
                                             : finalize(object.hsail, object.hsail_name, target_);
  return program;
}

void Driver::unload(Program& program) { release(std::exchange(program.variables_, {})); }

uint32_t Driver::place_variables(Program& program) {
  const ProgramVariables& variables = program.object_.variables;
  if (!variables.bytes.empty() && program.variables_.address == 0) {
    program.variables_ = allocate("the program's variables", variables.bytes.size());
    write(program.variables_, variables.image(program.variables_.address));
  }
  return program.variables_.address;
}

const CodeObject& Driver::fit_registers(Program& program, const Kernel& kernel, int items) const {
  const int budget = target_.register_budget(items);
  if (int64_t{kernel.descriptor.registers} <= budget) return program.object_;
  const std::pair key(kernel.name, budget);
  if (!program.smaller_.contains(key)) {
    program.smaller_[key] = finalize(program.object_.hsail, program.object_.hsail_name, target_,
                                     {.register_budget = budget, .kernel = kernel.name});
  }
  return program.smaller_[key];
}

LaunchStatistics Driver::launch(Program& program, const Launch& launch) {
  const Kernel& requested = program.kernel(launch.kernel);
  LaunchHints hints{.packet = plan_grid(target_, requested, launch)};
  DispatchPacket& packet = hints.packet;
  const auto& size = packet.workgroup_size;
  hints.object = &fit_registers(program, requested, size[0] * size[1] * size[2]);
  hints.kernel = &find_kernel(*hints.object, requested.name);
  const Kernel& kernel = *hints.kernel;

  HiddenArguments hidden{.packet = packet, .program_variables = place_variables(program)};
  std::ranges::copy(launch.offset, hidden.global_offset.begin());
  hints.buffers = allocator_.kernel_buffers();
  Scratch scratch(allocator_);
  if (kernel.prints) {
    const PrintfHeader header{.capacity = printf_capacity(device_->memory_bytes())};
    const uint32_t bytes = uint32_t{sizeof header} + header.capacity;
    hidden.printf_buffer = scratch.take("the printf buffer", bytes);
    device_->clear_memory(hidden.printf_buffer, bytes);
    device_->write_memory(hidden.printf_buffer, value(header));
    hints.buffers.push_back({"the printf buffer", hidden.printf_buffer, bytes});
  }
  const KernelArguments arguments = plan_arguments(target_, kernel, launch, hidden);

  const std::vector<uint8_t> image = kernel.image();
  const uint32_t code = scratch.take("the kernel's code", image.size());
  const uint32_t kernarg = scratch.take("the kernel's arguments", arguments.kernarg.size());
  device_->write_memory(code, image);
  device_->write_memory(kernarg, arguments.kernarg);
  packet.kernel_object = code;
  packet.kernarg_address = kernarg;
  packet.group_segment_size = arguments.group_bytes;
  packet.private_segment_size = round_up(kernel.descriptor.private_bytes, 4U);
  hints.private_base =
      scratch.take("private memory", uint64_t{packet.private_segment_size} *
                                         static_cast<uint64_t>(target_.lanes * target_.warps));

  hints.buffers.push_back({"the kernel's arguments", kernarg, kernel.descriptor.kernarg_bytes});
  if (!kernel.data.empty()) {
    hints.buffers.push_back({"the kernel's constants", code + kernel.data_offset(),
                             static_cast<uint32_t>(kernel.data.size())});
  }
  hints.buffers = as_named_by(std::move(hints.buffers), launch);
  std::string stray_read;
  if (options_.stray_read) hints.stray_read = &stray_read;
  hints.memory_bytes = device_->memory_bytes();
  const auto report = [&] {
    print_records(hidden.printf_buffer);
    if (!stray_read.empty()) options_.stray_read(stray_read);
  };
  try {
    run_packet(hints, launch.queue);
  } catch (const Error&) {
    report();
    throw;
  }
  report();
  return launches_.back();
}

void Driver::print_records(uint32_t printf_buffer) {
  if (printf_buffer == 0 || !options_.print) return;
  PrintfHeader header;
  device_->read_memory(printf_buffer, {reinterpret_cast<uint8_t*>(&header), sizeof header});
  header.capacity = printf_capacity(device_->memory_bytes());  // A stray store may have changed it.
  std::vector<uint8_t> records(header.record_bytes());
  device_->read_memory(printf_buffer + uint32_t{sizeof header}, records);
  options_.print(format_printf_records(records));
  if (header.lost_calls == 0) return;
  fmt::print(stderr, "heddle: warning: {} calls of printf in kernel {} did not fit its {} bytes\n",
             header.lost_calls, launches_.back().kernel, header.capacity);
}

void Driver::run_packet(const LaunchHints& hints, uint32_t queue) {
  const auto& size = hints.packet.workgroup_size;
  launches_.push_back({.kernel = hints.kernel->name,
                       .grid = hints.packet.grid_size,
                       .group = {size[0], size[1], size[2]},
                       .registers = hints.kernel->descriptor.registers,
                       .queue = queue});
  const uint32_t index = device_->read_register(Register::read_index);
  device_->write_memory(ring_ + index % ring_packets * uint32_t{sizeof(DispatchPacket)},
                        value(hints.packet));
  device_->write_register(Register::private_base, hints.private_base);
  device_->begin_launch(hints);
  device_->write_register(Register::doorbell, (index + 1) & 0xFFFF);
  supervise(*device_, options_, hints, launches_.back());
}

}  // namespace heddle
