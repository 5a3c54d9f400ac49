// Kernels written as machine instructions, for tests that must not depend on the compiler.
#pragma once

#include <string>
#include <vector>

#include "isa/code_object.h"
#include "isa/encoding.h"

namespace heddle::machine {

inline Instruction op(Opcode opcode, uint8_t d = 0, uint8_t a = 0, uint8_t b = 0, uint8_t c = 0) {
  return {.opcode = opcode, .d = d, .sources = {a, b, c}};
}

inline Instruction with_immediate(Opcode opcode, uint8_t d, uint8_t a, uint32_t b) {
  return {.opcode = opcode,
          .d = d,
          .sources = {a},
          .immediate_source = ImmediateSource::b,
          .immediate = b};
}

inline Instruction constant(uint8_t d, uint32_t value) {
  return {.opcode = Opcode::mov_b32,
          .d = d,
          .immediate_source = ImmediateSource::a,
          .immediate = value};
}

inline Instruction memory(Opcode opcode, Segment segment, uint8_t d, uint8_t address, uint8_t b = 0,
                          uint32_t offset = 0) {
  return {
      .opcode = opcode, .d = d, .sources = {address, b}, .immediate = offset, .segment = segment};
}

inline Instruction load(uint8_t d, uint8_t address, Segment segment = Segment::global) {
  return memory(Opcode::ld_u32, segment, d, address);
}

inline Instruction store(uint8_t address, uint8_t value, Segment segment = Segment::global) {
  return memory(Opcode::st_u32, segment, 0, address, value);
}

inline Instruction argument(uint8_t d, uint32_t offset = 0) {
  return {.opcode = Opcode::ld_u32,
          .d = d,
          .immediate = offset,
          .segment = Segment::kernarg,
          .absolute = true};
}

inline Instruction branch(Opcode opcode, uint8_t condition, uint32_t target,
                          uint32_t reconvergence) {
  return {
      .opcode = opcode, .sources = {condition}, .target = target, .reconvergence = reconvergence};
}

inline Instruction jump(uint32_t target) { return {.opcode = Opcode::br, .target = target}; }

// Kernel `k`, with one buffer, `data`. r0 starts as the work-item's id in x. The instruction at PC
// N comes from k.cl:(N + 100).
inline CodeObject object_of(const std::vector<Instruction>& code, const Target& target,
                            uint32_t group_bytes = 0, uint32_t private_bytes = 0) {
  Kernel kernel;
  kernel.name = "k";
  kernel.parameters = {{.name = "data", .kind = ParameterKind::buffer, .size = 4}};
  kernel.descriptor = {.registers = 8,
                       .preloads = 1,
                       .kernarg_bytes = 4,
                       .group_bytes = group_bytes,
                       .private_bytes = private_bytes};
  for (const Instruction& instruction : code) {
    kernel.lines.push_back({.line = static_cast<uint32_t>(100 + kernel.code.size())});
    kernel.code.push_back(encode(instruction));
  }
  CodeObject object;
  object.hsail_name = "k.hsail";
  object.target = target;
  object.files = {"k.cl"};
  object.kernels = {kernel};
  return object;
}

// Three instructions that leave `data` in r1 and the address of data[id] in r2, and then `rest`.
inline std::vector<Instruction> addressed(const std::vector<Instruction>& rest) {
  std::vector<Instruction> code{argument(1), with_immediate(Opcode::shl_u32, 2, 0, 2),
                                op(Opcode::add_u32, 2, 2, 1)};
  code.insert(code.end(), rest.begin(), rest.end());
  return code;
}

}  // namespace heddle::machine
