#include "tb/check/cycles/code.h"

#include <algorithm>

#include "isa/plugin_instructions.h"

namespace heddle::timing {
namespace {

// The table of docs/internals/arithmetic.md.
struct Pace {
  int latency;
  int interval;
};

Pace pace_of(const InstructionRow& row) {
  if (row.crosses_lanes) return {0, 1};
  if (row.feature == Feature::native) return {14, 1};
  if (row.opcode == Opcode::sqrt_f32) return {22, 14};
  if (row.opcode == Opcode::div_f32) return {23, 15};
  if (row.controls.find("divide") != std::string_view::npos) return {26, 18};
  if (row.feature == Feature::plugin) return {plugin_instruction(row.opcode).latency, 1};
  return {9, 1};
}

uint64_t sfu_cycles(const Config::Core& core, const InstructionRow& row) {
  constexpr int feed_and_collect = 3;
  const Pace pace = pace_of(row);
  const int beats = divide_up(core.lanes, core.sfu_lanes);
  return static_cast<uint64_t>(feed_and_collect + (beats - 1) * pace.interval + pace.latency);
}

// Doubles are read a word of each source at a time, and a vector two words at a time.
uint64_t read_rounds(const Config::Registers& registers, const Decoded& instruction) {
  std::array<std::array<int, 8>, 2> reads{};
  size_t sets = 1;
  for (size_t source = 0; source < 3; ++source) {
    for (size_t word = 0; word < instruction.words_read[source]; ++word) {
      const size_t set = instruction.row->unit == Unit::dp ? word : word / 2;
      sets = std::max(sets, set + 1);
      ++reads[set][(instruction.sources[source] + word) % static_cast<size_t>(registers.banks)];
    }
  }
  int rounds = 0;
  for (size_t set = 0; set < sets; ++set)
    rounds += std::max(1, divide_up(std::ranges::max(reads[set]), registers.read_ports));
  return static_cast<uint64_t>(rounds);
}

}  // namespace

Code::Code(const Config& config, RunningKernel kernel)
    : config_(config),
      kernel_(std::move(kernel)),
      end_(facts_of({{.opcode = Opcode::ret}, &row_of(Opcode::ret)})) {
  // Of a packet that will be refused, the hardware looks at only so many bits.
  const int rows =
      divide_up(static_cast<int>(kernel_.descriptor().registers % 256), config.registers.banks);
  warps_with_registers = config.warps_per_scheduler();
  if (rows > 0) warps_with_registers = std::min(warps_with_registers, capacities(config)[1] / rows);
  if (kernel_.refusal() != Fault::none) return;
  const DispatchPacket& packet = kernel_.packet();
  const auto& size = packet.workgroup_size;
  const int warps = divide_up(size[0] * size[1] * size[2], config.core.lanes);
  needs = {
      warps, rows * divide_up(warps, config.core.schedulers),
      round_up(static_cast<int>(packet.group_segment_size), config.target().group_memory_unit()) /
          4};
}

Facts Code::facts_of(const Decoded& instruction) const {
  Facts facts{instruction};
  const InstructionRow* row = instruction.row;
  facts.drains = row == nullptr || row->opcode == Opcode::barrier || row->opcode == Opcode::ret;
  if (row == nullptr) return facts;
  facts.unit = row->unit;
  facts.writes = row->writes_register();
  for (size_t word = 0; facts.writes && word < row->words; ++word)
    facts.written.set(instruction.d + word);
  facts.named = facts.written;
  for (size_t source = 0; source < 3; ++source) {
    for (size_t word = 0; word < instruction.words_read[source]; ++word)
      facts.named.set(instruction.sources[source] + word);
  }
  facts.reads_l1 = row->form == Form::load && (instruction.segment == Segment::global ||
                                               instruction.segment == Segment::private_);
  facts.is_global = row->unit == Unit::lsu && instruction.segment != Segment::group;
  facts.read_rounds = read_rounds(config_.registers, instruction);
  facts.sfu_cycles = sfu_cycles(config_.core, *row);
  return facts;
}

}  // namespace heddle::timing
