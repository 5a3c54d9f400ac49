#include "isa/emulator/mistakes/finder.h"

#include "isa/emulator/kernel_checks.h"

namespace heddle {

std::unique_ptr<MistakeFinder> MistakeFinder::make(const LaunchHints* hints, RunningKernel& kernel,
                                                   const DeviceMemory& memory) {
  if (hints == nullptr || !hints->inspection || hints->kernel->notes.empty()) return nullptr;
  auto finder = std::make_unique<MistakeFinder>(*hints, kernel, memory);
  const auto& written = hints->inspection->written;
  for (const Buffer& buffer : hints->buffers) {
    const auto found = written.find(buffer.address);
    finder->written_.push_back(found == written.end() ? nullptr : found->second.get());
  }
  return finder;
}

MistakeFinder::Group& MistakeFinder::join_group(const Dim3& id) {
  Group* spare = nullptr;
  for (Group& group : groups_) {
    const bool has_ended = group.barrier.running + group.barrier.waiting == 0;
    if (has_ended) spare = &group;
    if (!has_ended && group.barrier.id == id) return group;
  }
  Group& group = spare != nullptr ? *spare : groups_.emplace_back();
  barriers_.begin(group.barrier, id);
  races_.begin(group.races);
  group.marks.assign(scene_.hints.packet.group_segment_size, 0);
  return group;
}

void MistakeFinder::start(uint32_t slot, const Warp& warp) {
  if (slot >= threads_.size()) threads_.resize(slot + 1);
  Group& group = join_group(warp.group());
  threads_[slot] = {.is_alert = scene_.follower != nullptr,
                    .warp = &warp,
                    .group = &group,
                    .races = {.agent = races_.agent_of(warp), .group = &group.races},
                    .unset = {}};
  if (scene_.follower) scene_.follower->start(slot, warp);
}

void MistakeFinder::inspect(uint32_t slot, const Decoded& instruction) {
  Thread& thread = threads_[slot];
  const Warp& warp = *thread.warp;
  if (warp.simt().pc() >= scene_.hints.kernel->notes.size()) return;
  if (scene_.follower) scene_.follower->before(slot, instruction);
  if (!thread.races.flag_reads.empty()) RaceWatch::use_flags(thread.races, instruction);
  if (thread.unset.unset_registers != 0) unset_.follow(thread.unset, warp, instruction);
  if (instruction.row->unit == Unit::control) {
    if (instruction.row->form == Form::bare) RaceWatch::arrive(thread.races);
    if (barriers_.follow(thread.group->barrier, warp, instruction))
      races_.open_barrier(thread.group->races);
  } else if (instruction.row->accesses_memory() && instruction.segment != Segment::kernarg) {
    inspect_access(thread, instruction);
  }
  thread.is_alert =
      scene_.follower || thread.unset.unset_registers != 0 || !thread.races.flag_reads.empty();
}

void MistakeFinder::inspect_access(Thread& thread, const Decoded& instruction) {
  const Warp& warp = *thread.warp;
  LaneValues addresses;
  const Reach reach = warp.address(instruction, addresses);
  const uint64_t end = uint64_t{reach.highest} + instruction.access_bytes;
  Touch touch{warp, instruction, warp.simt().pc(), warp.simt().mask(), addresses};
  const Extent* object = scene_.object_at(touch.pc);
  if (object != nullptr && object->segment == instruction.segment &&
      !object->holds(reach.lowest, end))
    touch.mask = check_bounds(touch, *object);
  // The core itself is about to fault.
  if ((reach.bits & (instruction.access_bytes - 1)) != 0 ||
      end > scene_.kernel.segment_bytes(instruction.segment))
    return;

  if (instruction.segment != Segment::global) {
    unset_.access(thread.unset, touch, thread.group->marks);
    if (instruction.segment == Segment::group) races_.access(thread.races, touch, 0);
  } else if (const Buffer* all = buffer_at(scene_.hints, reach.lowest, end - reach.lowest)) {
    inspect_global(thread, touch, *all);
  } else {
    for_each_lane(touch.mask, [&](size_t lane) {
      if (const Buffer* own = buffer_at(scene_.hints, addresses[lane], instruction.access_bytes))
        inspect_global(thread, {warp, instruction, touch.pc, lane_bit(lane), addresses}, *own);
    });
  }
}

void MistakeFinder::inspect_global(Thread& thread, Touch touch, const Buffer& buffer) {
  const auto index = static_cast<size_t>(&buffer - scene_.hints.buffers.data());
  if (written_[index] == nullptr) return;
  touch.start = buffer.address;
  unset_.access(thread.unset, touch, *written_[index]);
  races_.access(thread.races, touch, index);
}

// Returns the lanes that keep within the object.
LaneMask MistakeFinder::check_bounds(const Touch& touch, const Extent& object) {
  const Decoded& instruction = touch.instruction;
  const uint32_t bytes = instruction.access_bytes;
  LaneMask outside = 0;
  for_each_lane(touch.mask, [&](size_t lane) {
    if (!object.holds(touch.addresses[lane], uint64_t{touch.addresses[lane]} + bytes))
      outside |= lane_bit(lane);
  });
  const size_t lane = lowest_lane(outside);
  const uint32_t address = touch.addresses[lane];
  const bool reads = instruction.row->form == Form::load;
  const bool is_global = instruction.segment == Segment::global;
  if (!scene_.is_news(Mistake::Kind::out_of_bounds, touch.pc, touch.pc))
    return touch.mask & ~outside;

  std::string size = fmt::format("{} bytes", object.bytes);
  if (object.element_bytes > 1)
    size = fmt::format("{} elements ({})", object.bytes / object.element_bytes, size);
  const std::optional<Extent> hit = scene_.object_around(instruction.segment, address);
  std::string landing;
  if (hit && hit->address != object.address) landing = fmt::format("; it lands in '{}'", hit->name);
  if (!hit && is_global)
    landing = fmt::format("; address {:#x}, at offset {} from it, is outside every buffer", address,
                          static_cast<int32_t>(address - object.address));
  const std::string message =
      fmt::format("{}: a {}-byte {} of {} is outside '{}', which has {}{}",
                  culprit(scene_.hints, touch.warp, lane), bytes, reads ? "read" : "write",
                  object.element_at(address), object.name, size, landing);
  scene_.report(Mistake::Kind::out_of_bounds, touch.pc, touch.pc, message);
  if (scene_.kernel.access_fault(instruction.segment, address, bytes) == Fault::none)
    stop_unless_tolerated(scene_.hints,
                          reads && (!is_global || address < scene_.hints.memory_bytes), message);
  return touch.mask & ~outside;
}

}  // namespace heddle
