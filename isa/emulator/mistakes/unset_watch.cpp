#include "isa/emulator/mistakes/unset_watch.h"

#include <cstring>

#include "isa/emulator/kernel_checks.h"

namespace heddle {
namespace {

constexpr uint8_t never_written = 0;
constexpr uint8_t is_set = 255;

void assign(UnsetWatch::Thread& thread, size_t reg, LaneMask active, LaneMask unset, uint8_t read) {
  LaneMask& lanes = thread.unset[reg];
  thread.unset_registers -= lanes != 0 ? 1 : 0;
  lanes = (lanes & ~active) | (unset & active);
  thread.unset_registers += lanes != 0 ? 1 : 0;
  if ((unset & active) != 0) thread.reads[reg] = read;
}

// The lanes in which an instruction's result is unset, given those in which its sources are. A
// source that does not matter is left out, since the compiler turns branches into these.
LaneMask unset_results(const Warp& warp, const Decoded& instruction,
                       const std::array<LaneMask, 3>& unset, size_t lanes) {
  const auto value = [&](size_t source, size_t lane) {
    return instruction.from_register[source] ? warp.read(instruction.sources[source])[lane]
                                             : instruction.immediate;
  };
  const auto where = [&](const auto& holds) {
    LaneMask found = 0;
    for_each_lane(warp.simt().mask(),
                  [&](size_t lane) { found |= holds(lane) ? lane_bit(lane) : 0; });
    return found;
  };
  const auto set_to = [&](size_t source, uint32_t wanted) {
    return where([&](size_t lane) { return value(source, lane) == wanted; }) & ~unset[source];
  };
  switch (instruction.opcode) {
    case Opcode::cmov_b32:
      return unset[0] | (unset[1] & ~set_to(0, 0)) | (unset[2] & set_to(0, 0));
    case Opcode::and_b32:
      // That is how a bit-field is assigned, and a word that is partly set counts as set.
      if (instruction.has_immediate && (instruction.immediate & (instruction.immediate + 1)) != 0)
        return 0;
      [[fallthrough]];
    case Opcode::mul_u32:
      return (unset[0] | unset[1]) & ~set_to(0, 0) & ~set_to(1, 0);
    case Opcode::or_b32:
      return (unset[0] | unset[1]) & ~set_to(0, 1) & ~set_to(1, 1);
    case Opcode::activelanepermute_b32:
      return unset[1] |
             where([&](size_t lane) { return (unset[0] >> value(1, lane) % lanes & 1) != 0; });
    default:
      return unset[0] | unset[1] | unset[2];
  }
}

}  // namespace

void UnsetWatch::follow(Thread& thread, const Warp& warp, const Decoded& instruction) {
  const InstructionRow& row = *instruction.row;
  const LaneMask active = warp.simt().mask();
  std::array<LaneMask, 3> unset{};
  uint8_t read = 0;
  for (size_t source = 3; source-- > 0;) {
    for (size_t word = 0; word < instruction.words_read[source]; ++word) {
      const size_t reg = instruction.sources[source] + word;
      unset[source] |= thread.unset[reg] & active;
      if ((thread.unset[reg] & active) != 0) read = thread.reads[reg];
    }
  }
  LaneMask results = 0;
  if (row.unit == Unit::control || row.unit == Unit::lsu) {
    if (unset[0] != 0)
      report(read, warp, unset[0], row.unit == Unit::lsu ? "an address" : "a branch");
    // The access itself sees to the rest, if it can give an unset value.
    if (row.is_atomic() && (unset[1] | unset[2]) != 0)
      report(read, warp, unset[1] | unset[2], "a store");
  } else if (read != 0) {
    results = unset_results(warp, instruction, unset, scene_.kernel.lanes());
    if (reads_[read - 1].may_be_padding && instruction.opcode != Opcode::mov_b32)
      read = number_of(reads_[read - 1].pc, false, [&] { return reads_[read - 1].object; });
  }
  for (size_t word = 0; row.writes_register() && word < row.words; ++word)
    assign(thread, instruction.d + word, active, results, read);
}

uint8_t UnsetWatch::number_of(uint32_t pc, bool may_be_padding,
                              const std::function<std::string()>& name) {
  const auto known = std::ranges::find_if(reads_, [&](const Read& read) {
    return read.pc == pc && read.may_be_padding == may_be_padding;
  });
  if (known != reads_.end()) return static_cast<uint8_t>(known - reads_.begin() + 1);
  if (reads_.size() + 1 < is_set) reads_.push_back({pc, name(), may_be_padding});
  return static_cast<uint8_t>(reads_.size());
}

// The padding of a struct or a 3-vector lies just after a member that is set.
uint8_t UnsetWatch::note_read(const Touch& touch, size_t lane, uint32_t word,
                              const std::function<bool(uint32_t)>& is_set_at) {
  const uint32_t address = touch.addresses[lane] + 4 * word;
  const uint32_t step = std::min(touch.instruction.access_bytes, 4U);
  const Extent* known = scene_.object_at(touch.pc);
  uint32_t reach = address - touch.start;
  // A pointer to a struct is one to bytes.
  if (known != nullptr && (known->element_bytes > 1 || step == 1))
    reach = std::min(reach, (address - known->address) % known->element_bytes);
  bool may_be_padding = false;
  for (uint32_t back = step; back <= std::min(reach, 12U); back += step)
    may_be_padding |= is_set_at(address - back);
  return number_of(touch.pc, may_be_padding, [&] {
    const std::optional<Extent> object = scene_.object_around(touch.instruction.segment, address);
    return object ? fmt::format("'{}'", object->name) : "a variable";
  });
}

void UnsetWatch::access(Thread& thread, const Touch& touch, Marks& group_memory) {
  const Decoded& instruction = touch.instruction;
  const bool is_private = instruction.segment == Segment::private_;
  const uint32_t bytes = std::min(instruction.access_bytes, 4U);
  const auto marks_at = [&](size_t lane, size_t address) {
    if (!is_private) return &group_memory[address];
    const size_t row = 4 * scene_.kernel.lanes();
    Marks& marks = thread.private_memory;
    if (marks.size() <= address / 4 * row) marks.resize((address / 4 + 1) * row);
    return &marks[address / 4 * row + 4 * lane + address % 4];
  };
  const auto mark = [&](uint8_t* marks, uint8_t value) {
    if (bytes == 4) return static_cast<void>(std::memset(marks, value, 4));
    marks[0] = marks[bytes - 1] = value;
  };
  for (uint32_t word = 0; word < instruction.row->words; ++word) {
    const auto marks_of = [&](size_t lane) {
      return marks_at(lane, touch.addresses[lane] + 4 * word);
    };
    if (instruction.row->form == Form::store) {
      const size_t reg = instruction.sources[1] + word;
      for_each_lane(touch.mask, [&](size_t lane) {
        mark(marks_of(lane), (thread.unset[reg] >> lane & 1) != 0 ? thread.reads[reg] : is_set);
      });
      continue;
    }
    LaneMask unset = 0;
    uint8_t read = 0;
    for_each_lane(touch.mask, [&](size_t lane) {
      uint8_t* marks = marks_of(lane);
      // A word that is partly set holds padding or a bit-field.
      if (marks[0] == is_set || std::count(marks, marks + bytes, is_set) != 0) return;
      unset |= lane_bit(lane);
      const uint8_t own =
          marks[0] != never_written ? marks[0] : note_read(touch, lane, word, [&](uint32_t at) {
            return *marks_at(lane, at) == is_set;
          });
      if (read == 0 || reads_[read - 1].may_be_padding) read = own;
      if (instruction.row->is_atomic())
        mark(marks, instruction.opcode == Opcode::atomic_exch_b32 ? is_set : read);
    });
    if (unset != 0) assign(thread, instruction.d + word, touch.mask, unset, read);
  }
}

void UnsetWatch::access(Thread& thread, const Touch& touch, WrittenBytes& buffer) {
  const Decoded& instruction = touch.instruction;
  const InstructionRow& row = *instruction.row;
  for (size_t word = 0; row.form == Form::store && word < row.words; ++word) {
    const size_t reg = instruction.sources[1] + word;
    const LaneMask unset = thread.unset[reg] & touch.mask;
    if (unset != 0 && !reads_[thread.reads[reg] - 1].may_be_padding)
      report(thread.reads[reg], touch.warp, unset, "a store");
  }
  if (buffer.has_all()) return;
  for (uint32_t word = 0; row.form != Form::store && word < row.words; ++word) {
    LaneMask unset = 0;
    for_each_lane(touch.mask, [&](size_t lane) {
      if (!buffer.has_any(touch.addresses[lane] - touch.start + 4 * word,
                          std::min(instruction.access_bytes, 4U)))
        unset |= lane_bit(lane);
    });
    if (unset == 0) continue;
    const uint8_t read = note_read(touch, std::bit_width(unset) - 1, word, [&](uint32_t at) {
      return buffer.has_any(at - touch.start, 1);
    });
    assign(thread, instruction.d + word, touch.mask, unset, read);
    if (row.is_atomic() && instruction.opcode != Opcode::atomic_exch_b32)
      report(read, touch.warp, unset, "a store");
  }
  if (row.form == Form::load) return;
  for_each_lane(touch.mask, [&](size_t lane) {
    buffer.add(touch.addresses[lane] - touch.start, instruction.access_bytes);
  });
}

void UnsetWatch::report(uint8_t read, const Warp& warp, LaneMask lanes, std::string_view goal) {
  const Read& origin = reads_[read - 1];
  const uint32_t pc = warp.simt().pc();
  if (!scene_.is_news(Mistake::Kind::uninitialised, origin.pc, pc)) return;
  scene_.report(
      Mistake::Kind::uninitialised, origin.pc, pc,
      fmt::format("{}: kernel {} reads a part of {} that nothing has written; in work-item {} the "
                  "value reaches {} at {}",
                  scene_.place_of(origin.pc), scene_.hints.kernel->name, origin.object,
                  work_item_name(scene_.hints, warp.work_item(lowest_lane(lanes))), goal,
                  scene_.place_of(pc)));
}

}  // namespace heddle
