// Expands the HSAIL instructions that make or use addresses.
#pragma once

#include <bit>
#include <functional>

#include "compiler/finalizer/expand.h"
#include "compiler/finalizer/storage.h"

namespace heddle::finalizer {

class Memory {
 public:
  Memory(Builder& builder, Storage& storage, const MemoryUse& use)
      : b_(builder), storage_(storage), use_(use) {}

  // `sources` are the instruction's other sources, in order, with the address's register (or 0) in
  // the place of the address.
  Words expand(const hsail::Instruction& instruction, const Sources& sources);

  // Of a call's argument or result.
  Words read_variable(uint32_t variable, size_t words);
  void write_variable(uint32_t variable, const Words& content);

 private:
  struct Address {
    Segment segment = Segment::global;
    Operand base;
    uint32_t offset = 0;
    const Words* registers = nullptr;  // Set for a variable that lives in registers.
    uint32_t aligned_offset =
        0;  // The address is a multiple of `alignment` when the offset is this.
    uint32_t alignment = 1;
    uint16_t object = no_object;  // The variable that it names.

    [[nodiscard]] uint8_t known_alignment() const {
      return static_cast<uint8_t>(1U
                                  << std::countr_zero(alignment | (offset - aligned_offset) | 16U));
    }
  };

  Address resolve(const hsail::Instruction& instruction, const hsail::Operand& operand,
                  Operand reg);
  Words access(const hsail::Instruction& instruction, const hsail::Operand& operand, Operand reg,
               const std::function<Words(const Address&)>& perform);
  [[nodiscard]] uint32_t piece_bytes(const hsail::Instruction& instruction,
                                     const Address& address) const;
  Words load(const hsail::Instruction& instruction, Address address);
  Operand load_piece(const Address& address, uint32_t bytes, bool is_signed, Access kind);
  Words store(const hsail::Instruction& instruction, Address address, const Words& data);
  void store_piece(const Address& address, uint32_t bytes, Operand data, Access kind);
  Words atomic(const hsail::Instruction& instruction, const Sources& sources);
  Words wide_atomic(const hsail::Instruction& instruction, const Address& address,
                    const Sources& sources);
  void fence(const hsail::Instruction& instruction, Opcode opcode);
  Words address_of(const hsail::Instruction& instruction, const Words& reg);
  Words convert_address(const hsail::Instruction& instruction, Operand address);

  Builder& b_;
  Storage& storage_;
  const MemoryUse& use_;
};

}  // namespace heddle::finalizer
