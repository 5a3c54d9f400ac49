#include "tools/debug/pipeline.h"

#include "isa/disassembler.h"
#include "isa/emulator/kernel_checks.h"

namespace heddle::debug {

void Pipeline::begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& /*ports*/) {
  kernels_[slot] = hints;
  warps_per_core = static_cast<uint32_t>(hints.object->target.warps);
}

Pipeline::Step Pipeline::step_at(const IssueRecord& record) const {
  const auto hints = kernels_.find(record.slot);
  if (hints == kernels_.end() || record.pc >= hints->second.kernel->code.size()) return {};
  const Kernel& kernel = *hints->second.kernel;
  const Instruction instruction = decode(kernel.code[record.pc]);
  return {instruction, fmt::format("`{}` at {}", disassemble(instruction),
                                   source_location(*hints->second.object, kernel, record.pc))};
}

void Pipeline::follow(Core& core, const SchedulerTrace& scheduler) {
  for (const std::optional<WriteRecord>& write : {scheduler.sp, scheduler.write}) {
    if (!write) continue;
    auto& registers = core.warps[write->warp].registers;
    const auto found = registers.find(write->reg);
    if (found == registers.end()) continue;
    found->second.lanes &= ~write->mask;
    if (found->second.lanes == 0) registers.erase(found);
  }
  if (scheduler.decode)
    core.warps[scheduler.decode->warp].buffered.push_back(step_at(*scheduler.decode));
  if (!scheduler.issue) return;
  WarpState& warp = core.warps[scheduler.issue->warp];
  if (warp.buffered.empty()) return;
  const Step step = std::move(warp.buffered.front());
  warp.buffered.pop_front();
  if (step.instruction.opcode == Opcode::illegal) return;
  const InstructionRow& row = row_of(step.instruction.opcode);
  for (uint32_t word = 0; row.writes_register() && word < row.words; ++word)
    warp.registers[step.instruction.d + word] = {step, cycle_, scheduler.issue->mask};
}

void Pipeline::observe(const GpuTrace& trace) {
  cycle_ = trace.cycle;
  cores_.resize(trace.cores.size());
  for (size_t number = 0; number < cores_.size(); ++number) {
    const TraceCycle& now = *trace.cores[number];
    Core& core = cores_[number];
    if (now.start) core.warps[now.start->warp] = {};
    core.sets.clear();
    for (const SchedulerTrace& scheduler : now.schedulers) {
      core.sets.push_back(scheduler.warps);
      follow(core, scheduler);
    }
    if (now.fill) core.misses.erase(*now.fill);
    // A line that passes the L1 by has no fill.
    std::erase_if(core.misses, [&](const auto& miss) {
      return std::ranges::all_of(miss.second.warps,
                                 [&](uint32_t warp) { return core.warps[warp].registers.empty(); });
    });
    if (!now.access ||
        (now.access->kind != AccessKind::miss && now.access->kind != AccessKind::merge))
      continue;
    const Buffer* buffer = buffer_at(kernels_[now.access->slot], now.access->address);
    const std::string name = buffer != nullptr ? fmt::format("{}+{}", buffer->name,
                                                             now.access->address - buffer->address)
                                               : "private memory";
    core.misses.try_emplace(now.access->address, Miss{cycle_, name, {}})
        .first->second.warps.push_back(now.access->warp);
  }
  on_cycle_();
}

std::string Pipeline::awaited_by(const WarpState& warp) const {
  auto registers = warp.registers;
  for (const Step& next : warp.buffered) {
    if (next.instruction.opcode == Opcode::illegal) break;
    const InstructionRow& row = row_of(next.instruction.opcode);
    for (const auto& [reg, pending] : registers) {
      bool is_needed = row.writes_register() && reg - next.instruction.d < row.words;
      for (size_t i = 0; i < 3; ++i)
        is_needed |= next.instruction.reads_register(static_cast<int>(i)) &&
                     reg - next.instruction.sources[i] < row.words_of(i);
      if (is_needed)
        return fmt::format("{} waits for r{}, from {}, which {}", next.text, reg, pending.step.text,
                           pending.lanes == 0
                               ? "is about to issue"
                               : fmt::format("issued {} cycles ago", cycle_ - pending.cycle));
    }
    if (row.writes_register()) registers[next.instruction.d] = {next, cycle_, 0};
  }
  return "its next instruction waits for an earlier one to finish";
}

std::string Pipeline::why(uint32_t place) const {
  const Core& core = cores_.at(place / warps_per_core);
  const uint32_t number = place % warps_per_core;
  const WarpSets& sets = core.sets[number % core.sets.size()];
  const auto in = [&](WarpSet set) { return (set >> number / core.sets.size() & 1) != 0; };
  if (!in(sets.resident)) return "it is starting or ending";
  if (in(sets.at_barrier)) return "it waits at a barrier for the rest of its group";
  if (!in(sets.buffered))
    return "its I-buffer is empty: it waits for a fetch, or for a branch to be decided";
  if (!in(sets.independent)) return awaited_by(core.warps.at(number));
  if (in(sets.granted)) return "the scheduler has chosen it in this cycle";
  if (!in(sets.allowed)) return "the scheduling policy, or a quota, holds it back";
  if (!in(sets.ready)) return "the unit that its next instruction needs is busy";
  return sets.granted != 0 ? "it is ready, but the scheduler chose another warp"
                           : "it is ready, but the operand collector is full";
}

std::string Pipeline::scoreboard(uint32_t place) const {
  std::string text;
  for (const auto& [reg, pending] :
       cores_.at(place / warps_per_core).warps.at(place % warps_per_core).registers)
    text += fmt::format("r{:<3} lanes {:#x}, since cycle {}: {}\n", reg, pending.lanes,
                        pending.cycle, pending.step.text);
  return text.empty() ? "No register of this warp awaits a result.\n" : text;
}

std::string Pipeline::mshrs(uint32_t place,
                            const std::function<std::string(uint32_t)>& name_of) const {
  std::string text;
  for (const auto& [address, miss] : cores_.at(place / warps_per_core).misses) {
    text += fmt::format("line {:#x} <{}>, since cycle {}, for", address, miss.buffer, miss.cycle);
    for (const uint32_t warp : miss.warps)
      text += ' ' + name_of(place - place % warps_per_core + warp);
    text += '\n';
  }
  return text.empty() ? "The L1 awaits no line.\n" : text;
}

}  // namespace heddle::debug
