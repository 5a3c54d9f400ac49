#include "isa/emulator/mistakes/barrier_watch.h"

#include "isa/emulator/kernel_checks.h"

namespace heddle {
namespace {

using Items = BarrierWatch::Items;

Items both(Items a, const Items& b) {
  for (size_t warp = 0; warp < a.size(); ++warp) a[warp] &= b[warp];
  return a;
}

bool has_any(const Items& items) { return std::ranges::any_of(items, std::identity()); }

void forget(BarrierWatch::Group& group, size_t warps) {
  group.arrived.assign(warps, 0);
  group.ended.assign(warps, 0);
  for (auto& [pc, ways] : group.ways) {
    for (Items& items : ways) items.assign(warps, 0);
  }
}

}  // namespace

BarrierWatch::BarrierWatch(Scene& scene) : scene_(scene) {
  for (const uint64_t word : scene.hints.kernel->code) code_.push_back(decode(word));
  if (std::ranges::count(code_, Opcode::barrier, &Instruction::opcode) == 0) code_.clear();
}

void BarrierWatch::begin(Group& group, const Dim3& id) const {
  const Dim3 size = scene_.kernel.size_of(id);
  group.id = id;
  group.running = static_cast<int>(size[0] * size[1] * size[2]);
  forget(group, scene_.kernel.warps_in(id));
}

bool BarrierWatch::follow(Group& group, const Warp& warp, const Decoded& instruction) {
  const LaneMask lanes = warp.simt().mask();
  if (instruction.row->form == Form::branch && !code_.empty()) {
    auto& [onward, away] = group.ways[warp.simt().pc()];
    for (Items* items : {&onward, &away}) items->resize(group.ended.size());
    const LaneMask taken = warp.taken(instruction);
    onward[warp.index()] |= lanes & ~taken;
    away[warp.index()] |= taken;
  }
  if (instruction.row->form != Form::bare) return false;
  group.running -= std::popcount(lanes);
  if (instruction.opcode == Opcode::barrier) {
    arrive(group, warp);
  } else {
    group.ended[warp.index()] |= lanes;
  }
  if (group.running != 0 || group.waiting == 0) return false;
  if (has_any(group.ended)) check_the_absent(group);
  group.running = std::exchange(group.waiting, 0);
  forget(group, group.ended.size());
  return true;
}

void BarrierWatch::arrive(Group& group, const Warp& warp) {
  const uint32_t pc = warp.simt().pc();
  if (group.waiting == 0) group.barrier_pc = pc;
  group.waiting += std::popcount(warp.simt().mask());
  if (pc == group.barrier_pc) {
    group.arrived[warp.index()] |= warp.simt().mask();
  } else if (scene_.is_news(Mistake::Kind::divergent_barrier, group.barrier_pc, pc)) {
    Items others(group.arrived.size());
    others[warp.index()] = warp.simt().mask();
    report(group, others, pc, "went to another one");
  }
}

// Looks for the branch at which those who have ended parted from those who have arrived.
void BarrierWatch::check_the_absent(const Group& group) {
  for (const auto& [pc, ways] : group.ways) {
    for (size_t way = 0; way < 2; ++way) {
      const Items absent = both(ways[way], group.ended);
      if (has_any(absent) && !has_any(both(ways[way], group.arrived)) &&
          has_any(both(ways[1 - way], group.arrived)) &&
          scene_.is_news(Mistake::Kind::divergent_barrier, group.barrier_pc, pc) &&
          goes_past(pc, way == 0 ? pc + 1 : code_[pc].target, group.barrier_pc))
        report(group, absent, pc, "went past it");
    }
  }
}

std::vector<bool> BarrierWatch::reached_from(uint32_t first, uint32_t stop) const {
  std::vector<bool> reached(code_.size());
  for (std::vector<uint32_t> next{first}; !next.empty();) {
    const uint32_t pc = next.back();
    next.pop_back();
    if (pc >= code_.size() || reached[pc] || pc == stop) continue;
    reached[pc] = true;
    const Opcode opcode = code_[pc].opcode;
    if (opcode != Opcode::ret && opcode != Opcode::br) next.push_back(pc + 1);
    if (opcode == Opcode::br || opcode == Opcode::cbr || opcode == Opcode::cbrz)
      next.push_back(code_[pc].target);
  }
  return reached;
}

// Whether that way avoids the barrier, and then joins the work that follows it. A last store alone
// is not such work, since the compiler merges that of an early return with the kernel's own.
bool BarrierWatch::goes_past(uint32_t branch, uint32_t way, uint32_t barrier) const {
  if (reached_from(way, branch)[barrier]) return false;
  const std::vector<bool> own = reached_from(way, no_reconvergence);
  const std::vector<bool> after = reached_from(barrier + 1, no_reconvergence);
  bool branches = false;
  for (size_t pc = 0; pc < code_.size(); ++pc) {
    if (!own[pc] || !after[pc] || code_[pc].opcode == Opcode::illegal) continue;
    const InstructionRow& row = row_of(code_[pc].opcode);
    const bool is_shared = row.accesses_memory() && code_[pc].segment <= Segment::group;
    branches |= row.form == Form::branch;
    if (row.opcode == Opcode::barrier || (is_shared && (branches || row.form == Form::load)))
      return true;
  }
  return false;
}

std::string BarrierWatch::names_of(const Group& group, const Items& items) const {
  int count = 0;
  std::string first;
  std::string last;
  for (uint32_t index = 0; index < items.size(); ++index) {
    const Warp warp(scene_.kernel, group.id, index);
    for_each_lane(items[index], [&](size_t lane) {
      last = work_item_name(scene_.hints, warp.work_item(lane));
      if (count++ == 0) first = last;
    });
  }
  if (count == 1) return "work-item " + first;
  return fmt::format("{} work-items from {} to {}", count, first, last);
}

void BarrierWatch::report(const Group& group, const Items& others, uint32_t pc,
                          std::string_view deed) {
  scene_.report(Mistake::Kind::divergent_barrier, group.barrier_pc, pc,
                fmt::format("{}: kernel {}: {} arrived at this barrier, but {} {} at {}",
                            scene_.place_of(group.barrier_pc), scene_.hints.kernel->name,
                            names_of(group, group.arrived), names_of(group, others), deed,
                            scene_.place_of(pc)));
}

}  // namespace heddle
