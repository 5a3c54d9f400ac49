#include "isa/emulator/kernel_checks.h"

#include <algorithm>

#include "isa/disassembler.h"
#include "isa/emulator/mistakes/inspection.h"
#include "support/error.h"

namespace heddle {
namespace {

std::string nearest_buffer(const std::vector<Buffer>& buffers, uint32_t address) {
  constexpr uint32_t near_null = 256;
  if (address < near_null) return "is the pointer null?";
  const auto distance = [&](const Buffer& buffer) {
    const int64_t offset = int64_t{address} - buffer.address;
    return offset < 0 ? -offset : offset - buffer.size;
  };
  const auto nearest = std::ranges::min_element(buffers, {}, distance);
  if (nearest == buffers.end()) return "there is none";
  return fmt::format("it is at offset {} from the nearest, '{}', which has {} bytes",
                     int64_t{address} - nearest->address, nearest->name, nearest->size);
}

}  // namespace

std::string work_item_name(const LaunchHints& hints, const Dim3& id) {
  if (hints.packet.setup == 3) return fmt::format("({}, {}, {})", id[0], id[1], id[2]);
  return hints.packet.setup == 2 ? fmt::format("({}, {})", id[0], id[1]) : fmt::format("{}", id[0]);
}

std::string culprit(const LaunchHints& hints, const Warp& warp, size_t lane) {
  return fmt::format("{}: kernel {}, work-item {}",
                     source_location(*hints.object, *hints.kernel, warp.simt().pc()),
                     hints.kernel->name, work_item_name(hints, warp.work_item(lane)));
}

Mistake mistake_at(const LaunchHints& hints, Mistake::Kind kind, uint32_t pc, uint32_t other_pc,
                   std::string message) {
  const auto line_of = [&](uint32_t at) {
    const SourceLine& line = hints.kernel->lines.at(at);
    return line.line != 0 ? line.line : line.hsail_line;
  };
  Mistake mistake{kind, hints.kernel->name, {pc}, {}, std::move(message)};
  if (kind != Mistake::Kind::out_of_bounds) mistake.pcs.push_back(other_pc);
  std::ranges::sort(mistake.pcs, {}, line_of);
  std::ranges::transform(mistake.pcs, back_inserter(mistake.lines), line_of);
  return mistake;
}

const Buffer* buffer_at(const LaunchHints& hints, uint32_t address, uint64_t bytes) {
  const auto after = std::ranges::upper_bound(hints.buffers, address, {}, &Buffer::address);
  if (after == hints.buffers.begin()) return nullptr;
  const Buffer& buffer = *(after - 1);
  return address + bytes <= uint64_t{buffer.address} + buffer.size ? &buffer : nullptr;
}

void stop_unless_tolerated(const LaunchHints& hints, bool is_harmless, const std::string& finding) {
  if (!is_harmless || hints.stray_read == nullptr) throw Error(Status::kernel_failed, finding);
  if (hints.stray_read->empty()) *hints.stray_read = finding;
}

void check_buffers(const LaunchHints& hints, const Warp& warp, const MemoryAccess& access) {
  const Decoded& instruction = access.instruction;
  if (!instruction.row->accesses_memory() || instruction.segment != Segment::global) return;
  const uint32_t bytes = instruction.access_bytes;
  const bool reads = instruction.row->form == Form::load;
  const Buffer* last = nullptr;
  for_each_lane(access.mask, [&](size_t lane) {
    const uint32_t address = access.addresses[lane];
    const uint64_t end = uint64_t{address} + bytes;
    if (last != nullptr && address >= last->address && end <= last->address + last->size) return;
    last = buffer_at(hints, address, bytes);
    const bool is_harmless = reads && end <= hints.memory_bytes;
    if (last != nullptr ||
        (is_harmless && hints.stray_read != nullptr && !hints.stray_read->empty()))
      return;
    const std::string finding = fmt::format(
        "{}: a {}-byte {} at address {:#x} is outside every buffer: {}", culprit(hints, warp, lane),
        bytes, reads ? "read" : "write", address, nearest_buffer(hints.buffers, address));
    if (hints.inspection && access.pc < hints.kernel->notes.size())
      mistake_at(hints, Mistake::Kind::out_of_bounds, access.pc, access.pc, finding)
          .add_to(hints.inspection->mistakes);
    stop_unless_tolerated(hints, is_harmless, finding);
  });
}

void check_defined(const LaunchHints& hints, const Warp& warp, const Decoded& instruction) {
  const size_t sources = instruction.row->is_atomic() ? 3 : 1;
  for (size_t source = 0; source < sources; ++source) {
    const LaneMask lanes = warp.undefined(instruction, source);
    if (lanes == 0) continue;
    fail(Status::kernel_failed, "{}: `{}` depends on r{}, which is uninitialised",
         culprit(hints, warp, lowest_lane(lanes)), disassemble(instruction),
         instruction.sources[source]);
  }
}

}  // namespace heddle
