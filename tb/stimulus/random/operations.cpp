// ProgramWriter: registers, arithmetic and memory accesses.
#include <numeric>
#include <utility>

#include "tb/stimulus/random/writer.h"

namespace heddle {

using enum Opcode;

// A tuple is moved into one of the quads.
size_t ProgramWriter::emit(Instruction instruction) {
  if (instruction.opcode != illegal && target_.has(row_of(instruction.opcode))) {
    const InstructionRow& row = row_of(instruction.opcode);
    const auto fit = [&](uint8_t& reg, int words) {
      if (words == 1) return;
      const int quad = std::ranges::count(quads_, reg & ~3) != 0 ? reg & ~3 : dice_.pick(quads_);
      reg = static_cast<uint8_t>(quad + (reg & (4 - words)));
    };
    fit(instruction.d, row.words);
    for (size_t source = 0; source < 3; ++source)
      fit(instruction.sources[source], row.words_of(source));
  }
  program_.lines.push_back({instruction, statement_});
  budget_ -= repeats_;
  return here() - 1;
}

// Often the result of the instruction just before.
uint8_t ProgramWriter::source() {
  const uint8_t latest = program_.lines.back().instruction.d;
  return dice_.one_in(4) && std::ranges::count(data_, latest) > 0 ? latest : data();
}

uint8_t ProgramWriter::with_immediate(Opcode opcode, uint8_t d, uint8_t a, uint32_t b, uint8_t c) {
  emit({.opcode = opcode,
        .d = d,
        .sources = {a, 0, c},
        .immediate_source = opcode == mov_b32 ? ImmediateSource::a : ImmediateSource::b,
        .immediate = b});
  return d;
}

// The preloads come first, and serve as data too. The other roles go to any registers.
void ProgramWriter::choose_registers() {
  KernelDescriptor& descriptor = program_.descriptor;
  const auto bit = [](Preload preload) { return 1U << static_cast<unsigned>(preload); };
  descriptor.preloads = bit(Preload::workitemabsid_x) | bit(Preload::laneid);
  for (int more = dice_.mostly_small(0, descriptor.registers < 32 ? 8 : 60); more > 0; --more) {
    descriptor.preloads |= 1U << dice_.below(preload_count);
  }
  lane_ = static_cast<uint8_t>(std::popcount(descriptor.preloads & (bit(Preload::laneid) - 1)));
  std::vector<uint8_t> free(descriptor.registers);
  std::iota(free.begin(), free.end(), 0);
  std::erase_if(free, [&](uint8_t reg) { return reg == id_ || reg == lane_; });
  const auto take = [&] {
    const uint8_t reg = dice_.pick(free);
    std::erase(free, reg);
    return reg;
  };
  while ((target_.vectors || target_.has(Feature::doubles)) && quads_.size() < 2) {
    const auto first = static_cast<uint8_t>(dice_.pick(free) & ~3);
    const auto within = [&](uint8_t reg) { return (reg & ~3) == first; };
    if (std::ranges::count_if(free, within) < 4) continue;
    std::erase_if(free, within);
    quads_.push_back(first);
  }
  buffer_ = take();
  for (uint8_t& counter : counters_) counter = take();
  data_.resize(std::min<size_t>(free.size(), 3 + dice_.below(18)));
  for (uint8_t& reg : data_) reg = take();
  for (const uint8_t first : quads_) {
    for (int word = 0; word < 4; ++word) data_.push_back(static_cast<uint8_t>(first + word));
  }
}

void ProgramWriter::set_up() {
  const auto preloads = static_cast<uint8_t>(std::popcount(program_.descriptor.preloads));
  emit({.opcode = ld_u32, .d = buffer_, .segment = Segment::kernarg, .absolute = true});
  for (const uint8_t reg : data_) {
    if (reg < preloads) continue;
    const Opcode mixing = dice_.pick(std::array{mul_u32, mad_u32, xor_b32});
    with_immediate(mixing, reg, id_, dice_.word(), lane_);
  }
  for (RandomProgram::Line& line : program_.lines) line.if_read = true;
}

uint32_t ProgramWriter::edgy_word() {
  constexpr auto edges = std::to_array<uint32_t>(
      {0, 1, 2, 31, 32, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x007FFFFF, 0x00800000, 0x3F000000,
       0x3F800000, 0xBF800000, 0x4B000000, 0x4F000000, 0x7F7FFFFF, 0x7F800000, 0xFF800000});
  return dice_.one_in(3) ? dice_.pick(edges) : dice_.word();
}

Opcode ProgramWriter::opcode_where(const std::function<bool(const InstructionRow&)>& wanted) {
  for (;;) {
    const InstructionRow row = dice_.pick(instructions_);
    if (target_.has(row) && wanted(row)) return row.opcode;
  }
}

// Often several, so that the SP is kept busy.
void ProgramWriter::operation(Unit unit) {
  if (unit == Unit::sfu && target_.has(Feature::doubles) && dice_.one_in(2)) unit = Unit::dp;
  while (unit == Unit::dp && !dice_.one_in(3)) nudge_double();
  for (int left = unit != Unit::sfu ? dice_.mostly_small(1, 12) : 1; left > 0; --left) {
    const Opcode opcode = opcode_where([&](const auto& row) { return row.unit == unit; });
    Instruction instruction{.opcode = opcode,
                            .d = data(),
                            .sources = {source(), data(), data()},
                            .immediate = edgy_word(),
                            .ftz = dice_.one_in(4)};
    if (const int sources = row_of(opcode).sources(); sources > 0 && dice_.one_in(4)) {
      instruction.immediate_source = static_cast<ImmediateSource>(dice_.between(1, sources));
    }
    const size_t line = emit(instruction);
    const uint8_t result = program_.lines[line].instruction.d;
    if (unit == Unit::dp && dice_.one_in(8)) {
      emit({.opcode = st_u32,
            .sources = {0, static_cast<uint8_t>(result + dice_.below(2))},
            .segment = Segment::private_,
            .absolute = true});
    }
  }
}

// Random doubles lie too far apart to round or cancel, so this brings one near 0, 1 or infinity.
void ProgramWriter::nudge_double() {
  const auto high = static_cast<uint8_t>(dice_.pick(quads_) + dice_.pick(std::array{1, 3}));
  with_immediate(and_b32, high, high,
                 dice_.pick(std::array{0x801FFFFFU, 0x83FFFFFFU, 0x80100000U}));
  with_immediate(xor_b32, high, high,
                 dice_.pick(std::array{0U, 0x3FF00000U, 0x3FF00000U, 0x7FF00000U}));
  if (dice_.one_in(3)) with_immediate(mov_b32, static_cast<uint8_t>(high - 1), 0, 0);
}

// Comparisons and masks wear values down, so fresh ones keep coming: any bits, or floats near 1.
void ProgramWriter::constant() {
  const uint8_t d = data();
  const uint8_t addend = data();
  with_immediate(mad_u32, d, id_, dice_.word() | 1, addend);
  with_immediate(xor_b32, d, d, dice_.word());
  if (dice_.one_in(2)) return;
  with_immediate(and_b32, d, d, 0x81FFFFFF);
  with_immediate(add_u32, d, d, (120 + dice_.below(16)) << 23);
}

// The bits in which the lanes' addresses may differ. They leave half of the segment for offsets.
uint32_t ProgramWriter::address_mask(Segment segment, uint32_t bytes) {
  const auto line = static_cast<uint32_t>(config_.l1.line);
  const auto cache = std::bit_ceil(static_cast<uint32_t>(config_.l1.size));
  if (segment != Segment::global) return std::bit_floor(bytes) / (1U << dice_.below(3)) - 1;
  if (dice_.one_in(6)) {
    // A few lines that lie far apart.
    uint32_t mask = line - 1;
    for (int bits = 0; bits < 3; ++bits) mask |= 1U << dice_.below(25);
    return mask;
  }
  return dice_.pick(std::array{line, 4 * line, cache / 2, 2 * cache, 4 * cache}) - 1;
}

ProgramWriter::Address ProgramWriter::address(Segment segment, uint32_t bytes) {
  const KernelDescriptor& needs = program_.descriptor;
  const uint32_t size = std::array{random_buffer_bytes, needs.group_bytes, needs.private_bytes,
                                   needs.kernarg_bytes}[static_cast<size_t>(segment)];
  const uint32_t mask = address_mask(segment, size) & ~(bytes - 1);
  const auto line = static_cast<uint32_t>(config_.l1.line);
  const auto way = static_cast<uint32_t>(config_.l1.size / config_.l1.ways);
  const uint32_t row = 4 * static_cast<uint32_t>(config_.group_memory.banks);
  const uint32_t stride =
      dice_.pick(std::array{0U, bytes, bytes, bytes, 3 * bytes, 8U, line, row, row + 4, way});
  const uint8_t index = dice_.pick(std::array{id_, id_, lane_, data()});
  const uint8_t reg = with_immediate(mul_u32, data(), index, stride);
  with_immediate(and_b32, reg, reg, mask);
  if (segment == Segment::global) emit({.opcode = add_u32, .d = reg, .sources = {reg, buffer_}});
  // An offset that undoes a large bias carries through every bit of the adder.
  const uint32_t bias = dice_.one_in(8) ? dice_.word() : 0;
  if (bias != 0) with_immediate(sub_u32, reg, reg, bias);
  return {reg, bias, std::min(size - bytes - mask, 3 * line)};
}

// A few accesses through one address register, back to back.
void ProgramWriter::access(Statement kind) {
  Segment segment = dice_.pick(segments_);
  const bool barred = kind == Statement::atomic
                          ? segment > Segment::group
                          : kind == Statement::store && segment == Segment::kernarg;
  if (barred) segment = Segment::global;
  const Opcode first = kind == Statement::atomic
                           ? opcode_where([](const auto& row) { return row.is_atomic(); })
                       : kind == Statement::store
                           ? opcode_where([](const auto& row) { return row.form == Form::store; })
                           : opcode_where([](const auto& row) { return row.form == Form::load; });
  const auto bytes = static_cast<uint32_t>(row_of(first).access_bytes);
  if (bytes > 4 && (segment != Segment::group || program_.descriptor.group_bytes < bytes))
    segment = Segment::global;
  // A load and a store of the same size.
  constexpr std::array<std::array<Opcode, 2>, 5> by_size{{{ld_s8, st_u8},
                                                          {ld_u16, st_u16},
                                                          {ld_u32, st_u32},
                                                          {ld_v2_u32, st_v2_u32},
                                                          {ld_v4_u32, st_v4_u32}}};
  const std::array<Opcode, 2>& alike = by_size.at(static_cast<size_t>(std::countr_zero(bytes)));
  Address at = address(segment, bytes);
  if (first == atomic_cas_b32) with_immediate(add_u32, at.reg, at.reg, std::exchange(at.offset, 0));
  if (kind == Statement::atomic) budget_ -= repeats_ * target_.lanes;
  if (const uint8_t d = data(); d != at.reg && dice_.one_in(8)) {
    emit({.opcode = bitrev_b32, .d = d, .sources = {data()}});
  }

  // Lockstep cannot judge what comes of group memory that nothing has written, nor an atomic whose
  // result nothing reads. An operand that equals the word is worth having too.
  const bool framed =
      dice_.one_in(kind == Statement::atomic || segment == Segment::group ? 2 : 10) &&
      segment != Segment::kernarg;
  const uint8_t stored = data();
  const auto frame = [&](Opcode opcode) {
    emit({.opcode = opcode,
          .d = data(),
          .sources = {at.reg, stored},
          .immediate = at.offset,
          .segment = segment});
  };
  if (framed) frame(alike[1]);

  for (int left = dice_.mostly_small(1, kind == Statement::atomic ? 2 : 8); left > 0; --left) {
    Instruction instruction{
        .opcode = first,
        .d = data(),
        .sources = {at.reg, dice_.one_in(3) ? stored : source(), data()},
        .immediate = dice_.one_in(2) ? 0 : dice_.below(at.room + 1) & ~(bytes - 1),
        .segment = segment};
    instruction.absolute = segment != Segment::global && dice_.one_in(10);
    instruction.fresh = dice_.one_in(6);
    if (!instruction.absolute) instruction.immediate += at.offset;
    // Reading what it has just written, or the reverse, tests the order of accesses.
    if (segment != Segment::kernarg && first != atomic_cas_b32 && dice_.one_in(4)) {
      instruction.opcode = dice_.pick(alike);
    }
    const InstructionRow& row = row_of(instruction.opcode);
    const size_t line = emit(instruction);
    if (row.writes_register() && (program_.lines[line].instruction.d ^ at.reg) < row.words) return;
  }
  if (framed) frame(alike[0]);
}

// Misaligned, or just past the end of its segment, or far past it.
void ProgramWriter::faulty_access() {
  const KernelDescriptor& needs = program_.descriptor;
  const auto segment = static_cast<Segment>(dice_.between(1, 3));
  const uint32_t size = std::array{0U, needs.group_bytes, needs.private_bytes,
                                   needs.kernarg_bytes}[static_cast<size_t>(segment)];
  const Opcode opcode = opcode_where([](const auto& row) { return row.form == Form::load; });
  const auto bytes = static_cast<uint32_t>(row_of(opcode).access_bytes);
  const uint32_t end = (segment == Segment::private_ ? round_up(size, 4U) : size) & ~(bytes - 1);
  const uint32_t wrong = dice_.pick(
      std::array{1U, 2U, std::max(bytes / 2, 1U), end, end, 1U << dice_.between(16, 31)});
  const uint32_t culprit = dice_.below(static_cast<uint64_t>(target_.lanes));
  const uint8_t lane = data();
  with_immediate(dice_.one_in(2) ? cmp_eq_b32 : cmp_ne_b32, lane, lane_, culprit);
  with_immediate(mul_u32, lane, lane, wrong);
  emit({.opcode = opcode, .d = data(), .sources = {lane}, .segment = segment});
}

}  // namespace heddle
