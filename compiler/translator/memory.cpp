#include "compiler/translator/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/bits.h"

namespace heddle::translator {
namespace {

constexpr uint32_t max_unrolled_accesses = 16;

Operand print(const Address& address) {
  const std::string symbol = address.symbol.empty() ? "" : fmt::format("[{}]", address.symbol);
  const auto offset = static_cast<int32_t>(address.offset);
  if (address.base) {
    return Operand(symbol + "[", address.base->reg,
                   offset == 0 ? "]" : fmt::format("{:+}]", offset));
  }
  if (!symbol.empty() && offset == 0) return Operand(symbol);
  return Operand(fmt::format("{}[{}]", symbol, address.offset));
}

std::string with_segment(std::string_view name, Space space) {
  return space == Space::flat ? std::string(name) : fmt::format("{}_{}", name, segment_name(space));
}

bool has_aperture(Space space) { return space == Space::local || space == Space::private_; }

std::string mnemonic(std::string_view name, const Place& place, const Scalar& value,
                     bool is_signed = false) {
  // What is known beyond its size lets the finalizer join an access to the next.
  const bool may_join = value.bits >= 32 && place.address.space != Space::private_ &&
                        place.address.space != Space::kernarg && place.address.space != Space::flat;
  const unsigned alignment =
      std::min(place.alignment, may_join ? 16U : static_cast<unsigned>(value.bits / 8));
  return fmt::format("{}_align({}){}_{}{}", with_segment(name, place.address.space), alignment,
                     place.address.is_constant && name == "ld" ? "_const" : "",
                     value.is_float ? 'f'
                     : is_signed    ? 's'
                                    : 'u',
                     value.bits);
}

// The accesses that cover an integer of any width: 56 bits are 32, 16 and 8.
Scalars pieces_of(const Scalar& value) {
  Scalars pieces;
  for (auto rest = static_cast<unsigned>(round_up(value.bits, 8)); rest != 0;
       rest -= std::bit_floor(rest)) {
    pieces.push_back({.bits = static_cast<int>(std::bit_floor(rest))});
  }
  return pieces;
}

bool is_one_access(const Scalar& value) { return pieces_of(value)[0].bits == value.bits; }

// The widest access, up to a word, that suits a block's alignment and length.
uint32_t unit_for(unsigned alignment, const Scalar& bytes) {
  if (bytes.reg) return 1;
  return 1U << std::countr_zero(alignment | static_cast<uint32_t>(bytes.constant) | 4U);
}

}  // namespace

std::string_view segment_name(Space space) {
  switch (space) {
    case Space::global:
      return "global";
    case Space::local:
      return "group";
    case Space::constant:
      return "readonly";
    case Space::kernarg:
      return "kernarg";
    default:
      return "private";
  }
}

Place Place::operator+(uint32_t bytes) const {
  Place moved{address, 1U << std::countr_zero(alignment | bytes), is_volatile};
  moved.address.offset += bytes;
  return moved;
}

Address Memory::indexed(Address address, const Scalar& index, uint32_t scale) {
  const Scalar word = math_.resize(index, 32, true);
  if (!word.reg) {
    address.offset += static_cast<uint32_t>(word.constant) * scale;
  } else if (scale == 1) {
    address.base = address.base ? math_.binary(LLVMAdd, *address.base, word) : word;
  } else if (address.base) {
    address.base = body_.compute("mad_u32", word, {word, integer(32, scale), *address.base});
  } else {
    address.base = math_.binary(LLVMMul, word, scale);
  }
  return address;
}

Scalar Memory::pointer_to(const Address& address) {
  if (!address.symbol.empty()) {
    return body_.compute(fmt::format("lda_{}_u32", segment_name(address.space)), word_shape,
                         {print(address)});
  }
  if (!address.base) return integer(32, address.offset);
  return address.offset == 0 ? *address.base : math_.binary(LLVMAdd, *address.base, address.offset);
}

Scalar Memory::flat_pointer_to(const Address& address) {
  if (!has_aperture(address.space)) return pointer_to(address);
  return body_.compute(with_segment("stof", address.space) + "_nonull_u32_u32", word_shape,
                       {pointer_to(address)});
}

Address Memory::in_segment(const Address& address, Space space) {
  if (address.space == space || !address.symbol.empty()) return address;
  if (!has_aperture(space)) return {space, "", address.base, address.offset};
  return {space, "",
          body_.compute(with_segment("ftos", space) + "_nonull_u32_u32", word_shape,
                        {address.base.value_or(integer(32, 0))}),
          address.offset};
}

// Comes just before the access.
void Memory::mark(const Place& place) {
  if (place.is_volatile) body_.perform("pragma", {Operand(R"("heddle.volatile")")});
}

Scalar Memory::load(const Place& place, const Scalar& shape, bool is_signed) {
  if (is_one_access(shape)) {
    mark(place);
    Scalar value =
        body_.compute(mnemonic("ld", place, shape, is_signed), shape, {print(place.address)});
    value.padding = is_signed ? Padding::sign : Padding::zeros;
    return value;
  }
  Scalars pieces = pieces_of(shape);
  uint32_t offset = 0;
  for (Scalar& piece : pieces) {
    piece = load(place + offset, piece);
    offset += static_cast<uint32_t>(piece.bits / 8);
  }
  return math_.repack(pieces, {shape})[0];
}

void Memory::store(const Place& place, const Scalar& value) {
  if (is_one_access(value)) {
    mark(place);
    body_.perform(mnemonic("st", place, value), {value, print(place.address)});
    return;
  }
  uint32_t offset = 0;
  for (const Scalar& piece : math_.repack({value}, pieces_of(value))) {
    store(place + offset, piece);
    offset += static_cast<uint32_t>(piece.bits / 8);
  }
}

// OpenCL 1.2's atomics order no other access.
Scalar Memory::atomic(std::string_view operation, std::string_view type, const Address& address,
                      const Scalars& sources) {
  std::vector<Operand> operands{print(address)};
  operands.insert(operands.end(), sources.begin(), sources.end());
  return body_.compute(fmt::format("atomic_{}_rlx_{}_{}", with_segment(operation, address.space),
                                   address.space == Space::local ? "wg" : "agent", type),
                       sources[0], operands);
}

// Calls `step` with the offset of each unit of a block: at once if they are few, or else in a loop.
template <typename Step>
void Memory::repeat(const Scalar& bytes, uint32_t unit, const Step& step) {
  if (!bytes.reg && bytes.constant <= uint64_t{unit} * max_unrolled_accesses) {
    for (uint32_t offset = 0; offset < bytes.constant; offset += unit) step(integer(32, offset));
    return;
  }
  const size_t after = body_.add_block();
  const size_t loop = body_.add_block();
  const Scalar offset = body_.add_register(word_shape);
  body_.copy(offset, integer(32, 0));
  body_.branch(math_.compare(LLVMIntEQ, bytes, integer(32, 0)), after, loop);
  body_.enter(loop);
  step(offset);
  body_.assign("add_u32", offset, {offset, integer(32, unit)});
  body_.branch(math_.compare(LLVMIntULT, offset, bytes), loop, after);
  body_.enter(after);
}

void Memory::copy(const Place& to, const Place& from, const Scalar& bytes, bool may_overlap) {
  const uint32_t unit = unit_for(to.alignment | from.alignment, bytes);
  std::optional<Scalar> backward;
  if (may_overlap && to.address.space == from.address.space) {
    const Scalar target = pointer_to(to.address);
    backward = math_.compare(LLVMIntUGT, target, pointer_to(from.address));
  } else if (may_overlap && std::max(to.address.space, from.address.space) == Space::flat) {
    const Scalar target = flat_pointer_to(to.address);
    backward = math_.compare(LLVMIntUGT, target, flat_pointer_to(from.address));
  }
  repeat(bytes, unit, [&](Scalar offset) {
    if (backward) {
      const Scalar last = math_.binary(LLVMSub, bytes, unit);
      offset = math_.select(*backward, math_.binary(LLVMSub, last, offset), offset);
    }
    const Scalar value = load({indexed(from.address, offset, 1), unit, from.is_volatile},
                              {.bits = static_cast<int>(unit * 8)});
    store({indexed(to.address, offset, 1), unit, to.is_volatile}, value);
  });
}

void Memory::fill(const Place& to, const Scalar& byte, const Scalar& bytes) {
  constexpr uint32_t in_each_byte = 0x01010101;
  const uint32_t unit = unit_for(to.alignment, bytes);
  const Scalar word = byte.reg ? math_.binary(LLVMMul, math_.widen(byte), in_each_byte)
                               : integer(32, byte.constant * in_each_byte);
  const Scalar value = math_.resize(word, static_cast<int>(unit * 8));
  repeat(bytes, unit, [&](const Scalar& offset) {
    store({indexed(to.address, offset, 1), unit, to.is_volatile}, value);
  });
}

}  // namespace heddle::translator
