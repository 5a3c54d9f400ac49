#include "tools/verify/meddling_host.h"

#include <utility>

#include "host/driver/device_control.h"
#include "host/driver/driver.h"

namespace heddle {

MeddlingHost::MeddlingHost(std::unique_ptr<Device> device, Dice dice, uint64_t patience,
                           uint64_t most_cycles)
    : device_(std::move(device)),
      dice_(dice),
      patience_(patience),
      most_cycles_(most_cycles),
      shared_((device_->read_register(Register::features) & feature_shared) != 0) {
  idler_.kernels.push_back({.name = "idler",
                            .parameters = {},
                            .attributes = "",
                            .descriptor = {},
                            .code = {encode({.opcode = Opcode::ret})},
                            .lines = {{}},
                            .data = {}});
  for (int visits = 0; visits < 8; ++visits) {
    const Register offset = dice_.pick(register_table).offset;
    if (offset == Register::doorbell || offset == Register::control || is_shared(offset)) continue;
    if (dice_.one_in(2)) write_register(offset, dice_.word());
    read_register(offset);
  }
}

// The driver takes this for a checker's word that the kernel hangs.
void MeddlingHost::give_up_a_slot() {
  cycles_left_ = UINT64_MAX;
  const uint32_t running = shared_ ? read_register(Register::slots_running)
                                   : read_register(Register::status) & status_busy;
  // The packet may still be on its way to a slot.
  if (running == 0 && (read_register(Register::status) & status_busy) != 0) cycles_left_ = 16;
  if (running == 0) return;
  uint32_t slot = dice_.below(max_kernel_slots);
  while ((running >> slot & 1) == 0) slot = (slot + 1) % max_kernel_slots;
  ++aborts_;
  throw KernelError("the host has given it up", slot, true);
}

// No quota is so small that a program takes long.
void MeddlingHost::change_sharing() {
  write_register(Register::debug_core, dice_.word());
  if (dice_.one_in(4)) write_register(Register::sharing, dice_.word());
  if (dice_.one_in(4)) write_register(Register::protection, dice_.word());
  write_register(Register::queue_select, dice_.below(read_register(Register::queues)));
  const auto set = [&](Register offset, int least, int most) {
    write_register(offset,
                   dice_.one_in(2) ? 0 : static_cast<uint32_t>(dice_.mostly_small(least, most)));
  };
  set(Register::queue_groups, 1, 32);
  set(Register::queue_issue_quota, 1, issue_epoch_cycles);
  set(Register::queue_memory_limit, 1, 63);
  set(Register::queue_bandwidth, 32, bandwidth_epoch_cycles);
}

// Those of some range, which costs only time.
void MeddlingHost::drop_lines() {
  if ((read_register(Register::status) & status_dropping) != 0) return;
  write_register(Register::l2_stale_first, dice_.one_in(2) ? 0 : dice_.word());
  write_register(Register::l2_stale_last, dice_.word());
}

Activity MeddlingHost::run(uint64_t cycles) {
  const uint32_t issued = read_issued(*this, read_register(Register::kernel_slots));
  idle_cycles_ = std::exchange(issued_, issued) == issued ? idle_cycles_ + cycles : 0;
  if (idle_cycles_ > patience_ || cycles_run_ > most_cycles_) return Activity::stalled;
  Activity activity = Activity::running;
  do {
    const uint64_t slice = std::min<uint64_t>({cycles, cycles_left_, 1 + dice_.below(400)});
    activity = device_->run(slice);
    cycles -= slice;
    cycles_left_ -= slice;
    cycles_run_ += slice;
    look_around();
    if (shared_ && dice_.one_in(8)) change_sharing();
    if (shared_ && dice_.one_in(16)) drop_lines();
    if (cycles_left_ == 0) give_up_a_slot();
  } while (cycles > 0 && activity == Activity::running);
  return activity;
}

// The checkers judge what it reads.
void MeddlingHost::look_around() {
  if (dice_.one_in(2)) {
    write_register(Register::debug_warp, dice_.word());
    for (const Register offset : {Register::debug_state, Register::debug_pc,
                                  Register::debug_mask_low, Register::debug_mask_high}) {
      read_register(offset);
    }
  } else if (dice_.one_in(2)) {
    read_register(dice_.pick(register_table).offset);
  } else if (dice_.one_in(2)) {
    write_register(Register::slot_select,
                   dice_.below(std::max(read_register(Register::kernel_slots), 1U)));
    read_register(static_cast<Register>(counter_offset(dice_.pick(counter_table).counter)));
  } else {
    read_register(static_cast<Register>(4 * dice_.below(dice_.one_in(4) ? 1024 : 320)));
  }
}

void MeddlingHost::begin_launch(const LaunchHints& hints) {
  if (planned_ == Mishap::none && dice_.one_in(8))
    planned_ = dice_.one_in(3) ? Mishap::bad_packet : Mishap::abort;
  const Mishap mishap = std::exchange(planned_, Mishap::none);
  if (mishap == Mishap::abort) cycles_left_ = static_cast<uint64_t>(dice_.mostly_small(1, 4000));
  idle_cycles_ = 0;
  LaunchHints real = hints;
  if (mishap == Mishap::bad_packet) spoil(real);
  if ((read_register(Register::features) & feature_chains) != 0 && dice_.one_in(3)) chain(real);
  device_->begin_launch(real);
}

void MeddlingHost::finish_launch() {
  faults_.push_back(static_cast<Fault>(read_register(Register::fault_cause)));
  device_->finish_launch();
}

// Makes one field of the packet or the descriptor 0, or just too large, or far too large.
void MeddlingHost::spoil(LaunchHints& hints) {
  const Target target = read_target(*this);
  DispatchPacket& packet = hints.packet;
  KernelDescriptor descriptor = hints.kernel->descriptor;
  auto& size = packet.workgroup_size;
  const auto above = [&](int limit, int bits) {
    return dice_.one_in(2) ? static_cast<uint32_t>(limit + 1)
                           : 1U << dice_.between(count_bits(limit), bits - 1);
  };
  const size_t d = dice_.below(3);
  const int items = size[0] * size[1] * size[2];
  // clang-format off
  switch (dice_.below(9)) {
    case 0: packet.header ^= static_cast<uint16_t>(1U << dice_.below(8)); break;
    case 1: size[d] = 0; break;
    case 2: packet.grid_size[d] = 0; break;
    case 3: descriptor.version ^= 1U << dice_.below(32); break;
    case 4: descriptor.registers = 0; break;
    case 5: size[d] = static_cast<uint16_t>(above(target.lanes * target.warps * size[d] / items, 16)); break;
    case 6: descriptor.registers = above(target.register_budget(items), 32); break;
    case 7: packet.group_segment_size = above(target.group_memory_bytes, 32); break;
    default: packet.private_segment_size = above(max_private_bytes, 32); break;
  }
  // clang-format on
  // That would be a sound packet, which waits for ever.
  if (shared_ && (packet.header & 0xFF) == barrier_and_packet_type) packet.header = 0;
  rewrite(packet);
  write_memory(static_cast<uint32_t>(packet.kernel_object), value(descriptor));
}

// Up to three packets follow, and then one whose doorbell has not been rung.
void MeddlingHost::chain(LaunchHints& hints) {
  const Kernel& kernel = idler_.kernels[0];
  const uint32_t code = memory_bytes() + hints.queue * chain_bytes;
  write_memory(code, kernel.image());
  hints.family = std::make_shared<LaunchFamily>(LaunchFamily{.blocks = {{&idler_, &kernel, code}}});
  const auto link = [&](DispatchPacket& packet, uint32_t index) {
    packet.continue_at(code + kernel.data_offset() + index * 128 + dice_.below(2));
  };
  link(hints.packet, 0);
  rewrite(hints.packet);
  uint32_t next = hints.packet.next();
  for (uint32_t index = 0, children = dice_.below(4); index <= children; ++index) {
    DispatchPacket packet{.grid_size = {1 + dice_.below(3), 1, 1}, .kernel_object = code};
    if (((next & 1) != 0) == (index < children)) packet.header |= packet_doorbell_bit;
    if (dice_.one_in(2)) packet.header |= packet_barrier_bit;
    // A packet that names no other also ends a chain.
    if (index + 1 != children || dice_.one_in(2)) link(packet, index + 1);
    write_memory(next & ~1U, value(packet));
    if (!packet.continues()) return;
    next = packet.next();
  }
}

// The packet whose doorbell is about to ring.
void MeddlingHost::rewrite(const DispatchPacket& packet) {
  const uint32_t place = read_register(Register::read_index) % read_register(Register::queue_size);
  write_memory(read_register(Register::queue_base) + place * uint32_t{sizeof packet},
               value(packet));
}

}  // namespace heddle
