#include "compiler/finalizer/memory.h"

#include <algorithm>
#include <utility>

#include "compiler/finalizer/integers.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Atomic;
using hsail::Operation;

// Address 0 of group and private memory is in use, so their null is another.
constexpr uint32_t segment_null = ~0U;
constexpr uint32_t aperture_bytes = private_aperture - group_aperture;

bool has_aperture(hsail::Segment segment) {
  return segment == hsail::Segment::group || segment == hsail::Segment::private_;
}

Access access_kind(const hsail::Instruction& instruction) {
  if (instruction.is_volatile) return Access::ordered;
  const bool invariant = instruction.constant || instruction.segment == hsail::Segment::kernarg ||
                         instruction.segment == hsail::Segment::readonly;
  return invariant && instruction.operation == Operation::ld ? Access::invariant : Access::plain;
}

uint32_t trap_address_of(const hsail::Operand& operand) {
  for (const TrapCause cause : {TrapCause::assertion, TrapCause::warp_too_narrow}) {
    if (operand.bits >> trap_cause_shift == static_cast<uint64_t>(cause)) return address_of(cause);
  }
  return trap_address;
}

Opcode atomic_opcode(const hsail::Instruction& instruction) {
  // In the order of hsail::Atomic.
  const bool has_sign = is_signed(instruction.type);
  const std::array opcodes{ld_u32,
                           st_u32,
                           atomic_and_b32,
                           atomic_or_b32,
                           atomic_xor_b32,
                           atomic_exch_b32,
                           atomic_cas_b32,
                           atomic_add_u32,
                           atomic_sub_u32,
                           atomic_wrapinc_u32,
                           atomic_wrapdec_u32,
                           has_sign ? atomic_min_s32 : atomic_min_u32,
                           has_sign ? atomic_max_s32 : atomic_max_u32};
  return opcodes[static_cast<size_t>(instruction.atomic)];
}

}  // namespace

Words Memory::expand(const hsail::Instruction& instruction, const Sources& sources) {
  switch (instruction.operation) {
    case Operation::ld:
      return access(instruction, instruction.operands[1], sources[0][0],
                    [&](const Address& address) { return load(instruction, address); });
    case Operation::st:
      return access(
          instruction, instruction.operands[1], sources[1][0],
          [&](const Address& address) { return store(instruction, address, sources[0]); });
    case Operation::atomic:
    case Operation::atomicnoret:
      return atomic(instruction, sources);
    case Operation::debugtrap:
      b_.trap(trap_address_of(instruction.operands[0]));
      return {};
    case Operation::memfence:
      fence(instruction, instruction.acquire ? memfence_scacq : memfence_screl);
      return {};
    case Operation::lda:
      return address_of(instruction, sources[0]);
    case Operation::nullptr_:
      return {has_aperture(instruction.segment) ? segment_null : 0};
    default:
      return convert_address(instruction, sources[0][0]);
  }
}

Words Memory::read_variable(uint32_t variable, size_t words) {
  Words content;
  Address address = resolve({.segment = hsail::Segment::arg}, {.index = variable}, 0);
  for (; content.size() < words; address.offset += 4) {
    content.push_back(load_piece(address, 4, false, Access::plain));
  }
  return content;
}

void Memory::write_variable(uint32_t variable, const Words& content) {
  Address address = resolve({.segment = hsail::Segment::arg}, {.index = variable}, 0);
  for (const Operand word : content) {
    store_piece(address, 4, word, Access::plain);
    address.offset += 4;
  }
}

Memory::Address Memory::resolve(const hsail::Instruction& instruction,
                                const hsail::Operand& operand, Operand reg) {
  Address address{.base = reg, .offset = static_cast<uint32_t>(operand.bits)};
  const bool has_symbol = operand.index != hsail::no_variable;
  if (has_symbol) {
    const Storage::Place& place = storage_.place_of(operand.index);
    address.offset += place.offset;
    address.object = place.object;
    if (place.frame.exists()) address.base = b_.emit(add_u32, reg, place.frame);
    if (!place.registers.empty()) address.registers = &place.registers;
  }
  if (instruction.segment == hsail::Segment::kernarg) {
    // A kernarg pointer is a global address, but the core wants the offset.
    address.segment = Segment::kernarg;
    if (!has_symbol && operand.reg.kind != 0) {
      address.base = b_.emit(sub_u32, reg, preloaded(Preload::kernargbaseptr));
    }
  } else if (instruction.segment == hsail::Segment::group) {
    address.segment = Segment::group;
  } else if (instruction.segment >= hsail::Segment::private_) {
    address.segment = Segment::private_;
  } else if (has_symbol) {
    address.base = b_.emit(add_u32, reg, storage_.origin_of(operand.index));
  }
  return address;
}

// Performs a flat access in whichever segment its address points into.
Words Memory::access(const hsail::Instruction& instruction, const hsail::Operand& operand,
                     Operand reg, const std::function<Words(const Address&)>& perform) {
  const Address address = resolve(instruction, operand, reg);
  if (instruction.segment != hsail::Segment::flat) return perform(address);
  const auto try_aperture = [&](Segment segment, uint32_t aperture, const auto& otherwise) {
    const Operand within = b_.emit(add_u32, address.base, address.offset - aperture);
    return b_.choose(
        b_.emit(cmp_lt_u32, within, aperture_bytes),
        [&] { return perform({.segment = segment, .base = within}); }, otherwise);
  };
  const auto global = [&] { return perform(address); };
  const auto not_group = [&] {
    // Private memory has no atomics.
    const bool is_plain =
        instruction.operation == Operation::ld || instruction.operation == Operation::st;
    if (!use_.flat_private || !is_plain) return global();
    return try_aperture(Segment::private_, private_aperture, global);
  };
  return use_.flat_group ? try_aperture(Segment::group, group_aperture, not_group) : not_group();
}

// The largest access that cannot be misaligned.
uint32_t Memory::piece_bytes(const hsail::Instruction& instruction, const Address& address) const {
  const uint32_t natural = std::min(bytes_of(instruction.type), 4U);
  if (address.registers != nullptr) return natural;
  return std::min(natural,
                  instruction.alignment != 0 ? instruction.alignment : use_.default_alignment);
}

Words Memory::load(const hsail::Instruction& instruction, Address address) {
  const uint32_t word_bytes = std::min(bytes_of(instruction.type), 4U);
  const uint32_t piece = piece_bytes(instruction, address);
  address.aligned_offset = address.offset;
  address.alignment = std::max(instruction.alignment, 1U);
  Words words(instruction.vector * words_of(instruction.type), 0);
  for (Operand& word : words) {
    for (uint32_t byte = 0; byte < word_bytes; byte += piece, address.offset += piece) {
      const bool holds_sign = is_signed(instruction.type) && byte + piece == word_bytes;
      const Operand part = load_piece(address, piece, holds_sign, access_kind(instruction));
      word = byte == 0 ? part : b_.emit(or_b32, word, b_.emit(shl_u32, part, 8 * byte));
    }
  }
  return words;
}

Operand Memory::load_piece(const Address& address, uint32_t bytes, bool is_signed, Access kind) {
  if (address.registers != nullptr) {
    const Operand word = (*address.registers)[address.offset / 4];
    const Operand shifted = b_.emit(shr_u32, word, address.offset % 4 * 8);
    return Integers(b_, is_signed).extend(shifted, 8 * bytes, 1)[0];
  }
  const std::array opcodes{is_signed ? ld_s8 : ld_u8, is_signed ? ld_s16 : ld_u16, ld_u32};
  const bool is_argument = address.segment == Segment::kernarg && address.base == Operand(0);
  return b_.emit(
      {.opcode = opcodes[bytes / 2],
       .sources = {address.base},
       .offset = address.offset,
       .segment = address.segment,
       .access = kind,
       .alignment = address.known_alignment(),
       .object = is_argument ? storage_.object_of_argument(address.offset) : address.object});
}

Words Memory::store(const hsail::Instruction& instruction, Address address, const Words& data) {
  const uint32_t word_bytes = std::min(bytes_of(instruction.type), 4U);
  const uint32_t piece = piece_bytes(instruction, address);
  address.aligned_offset = address.offset;
  address.alignment = std::max(instruction.alignment, 1U);
  for (const Operand word : data) {
    for (uint32_t byte = 0; byte < word_bytes; byte += piece, address.offset += piece) {
      store_piece(address, piece, byte == 0 ? word : b_.emit(shr_u32, word, 8 * byte),
                  access_kind(instruction));
    }
  }
  return {};
}

void Memory::store_piece(const Address& address, uint32_t bytes, Operand data, Access kind) {
  if (address.registers != nullptr) {
    const Operand word = (*address.registers)[address.offset / 4];
    const uint32_t shift = address.offset % 4 * 8;
    const uint32_t mask = ~0U >> (32 - 8 * bytes) << shift;
    const Operand placed = b_.emit(and_b32, b_.emit(shl_u32, data, shift), mask);
    b_.assign(word, bytes == 4 ? data : b_.emit(or_b32, b_.emit(and_b32, word, ~mask), placed));
    return;
  }
  b_.emit({.opcode = std::array{st_u8, st_u16, st_u32}[bytes / 2],
           .sources = {address.base, data},
           .offset = address.offset,
           .segment = address.segment,
           .access = kind,
           .alignment = address.known_alignment(),
           .object = address.object});
}

Words Memory::atomic(const hsail::Instruction& instruction, const Sources& sources) {
  if (instruction.release) fence(instruction, memfence_screl);
  const hsail::Operand& operand =
      instruction.operands[instruction.operation == Operation::atomic ? 1 : 0];
  const Words old = access(instruction, operand, sources[0][0], [&](const Address& address) {
    if (bits_of(instruction.type) == 64) return wide_atomic(instruction, address, sources);
    Op op{.opcode = atomic_opcode(instruction),
          .sources = {address.base},
          .offset = address.offset,
          .segment = address.segment,
          .access = Access::ordered,
          .object = address.object,
          .role = AccessRole::atomic};
    for (size_t index = 1; index < sources.size(); ++index) op.sources[index] = sources[index][0];
    if (op.opcode == atomic_cas_b32) {
      op.sources[0] = b_.emit(add_u32, address.base, std::exchange(op.offset, 0));
    }
    const Operand result = b_.emit(op);
    return result.exists() ? Words{result} : Words{};
  });
  if (instruction.acquire) fence(instruction, memfence_scacq);
  return old;
}

// A core performs its accesses in order, so a fence within a work-group only binds the scheduler.
void Memory::fence(const hsail::Instruction& instruction, Opcode opcode) {
  b_.emit(
      {.opcode = opcode, .access = instruction.beyond_group ? Access::ordered : Access::silent});
}

Words Memory::address_of(const hsail::Instruction& instruction, const Words& reg) {
  const hsail::Operand& operand = instruction.operands[1];
  if (operand.index == hsail::no_variable && operand.reg.kind != 0) {
    const Words offset{static_cast<uint32_t>(operand.bits),
                       static_cast<uint32_t>(operand.bits >> 32)};
    return Integers(b_, false).add(reg, offset);
  }
  const Address address = resolve(instruction, operand, reg[0]);
  const Operand origin =
      address.segment == Segment::kernarg ? preloaded(Preload::kernargbaseptr) : 0;
  return {b_.emit({.opcode = add_u32,
                   .sources = {b_.emit(add_u32, origin, address.base), address.offset},
                   .object = address.object})};
}

// stof, ftos and segmentp. Null stays null, and belongs to every segment.
Words Memory::convert_address(const hsail::Instruction& instruction, Operand address) {
  const uint32_t aperture =
      instruction.segment == hsail::Segment::group ? group_aperture : private_aperture;
  const auto unless_null = [&](uint32_t null, Operand if_null, Operand otherwise) {
    if (instruction.nonull) return otherwise;
    return b_.emit(cmov_b32, b_.emit(cmp_eq_b32, address, null), if_null, otherwise);
  };
  if (!has_aperture(instruction.segment)) {
    const bool is_test = instruction.operation == Operation::segmentp;
    return {is_test ? b_.emit(cmp_lt_u32, address, group_aperture) : address};
  }
  if (instruction.operation == Operation::stof) {
    return {unless_null(segment_null, 0, b_.emit(add_u32, address, aperture))};
  }
  const Operand within = b_.emit(sub_u32, address, aperture);
  if (instruction.operation == Operation::ftos) return {unless_null(0, segment_null, within)};
  return {unless_null(0, 1, b_.emit(cmp_lt_u32, within, aperture_bytes))};
}

}  // namespace heddle::finalizer
