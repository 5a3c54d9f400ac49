// The core's atomics have 32 bits, so one of 64 takes a lock. A lane gives its lock back before the
// others try again, which is why this loop needs no yield.
#include "compiler/finalizer/integers.h"
#include "compiler/finalizer/memory.h"
#include "compiler/finalizer/numbers.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Atomic;

Words updated(Builder& b, const hsail::Instruction& instruction, const Words& old,
              const Sources& s) {
  Integers ints(b, is_signed(instruction.type));
  const Words zero{0, 0};
  const Words one{1, 0};
  switch (instruction.atomic) {
    case Atomic::and_:
      return ints.bitwise(and_b32, old, s[1]);
    case Atomic::or_:
      return ints.bitwise(or_b32, old, s[1]);
    case Atomic::xor_:
      return ints.bitwise(xor_b32, old, s[1]);
    case Atomic::cas:
      return ints.select(ints.equal(old, s[1]), s[2], old);
    case Atomic::add:
      return ints.add(old, s[1]);
    case Atomic::sub:
      return ints.subtract(old, s[1]);
    case Atomic::wrapinc:
      return ints.select(ints.less(old, s[1]), ints.add(old, one), zero);
    case Atomic::wrapdec: {
      const Words lowered = ints.subtract(old, one);
      return ints.select(ints.less(lowered, s[1]), lowered, s[1]);
    }
    case Atomic::min:
      return ints.select(ints.less(old, s[1]), old, s[1]);
    case Atomic::max:
      return ints.select(ints.less(old, s[1]), s[1], old);
    default:
      return s[1];
  }
}

}  // namespace

Words Memory::wide_atomic(const hsail::Instruction& instruction, const Address& address,
                          const Sources& sources) {
  const bool is_global = address.segment == Segment::global;
  const uint32_t locks = is_global ? global_atomic_locks : Storage::group_atomic_locks;
  const Word place = (Word(b_, address.base) + address.offset) >> 1 & 4 * (locks - 1);
  const Operand lock = (place + Word(b_, storage_.atomic_locks(address.segment))).operand();
  const auto access = [&](Opcode opcode, Operand base, uint32_t offset, Operand data, Access kind) {
    return b_.emit({.opcode = opcode,
                    .sources = {base, data},
                    .offset = offset,
                    .segment = address.segment,
                    .access = kind});
  };
  const Words old{b_.new_variable(), b_.new_variable()};
  const BlockId attempt = b_.new_block();
  const BlockId holding = b_.new_block();
  const BlockId together = b_.new_block();
  const BlockId done = b_.new_block();
  b_.assign(old, Words{0, 0});
  b_.jump(attempt);
  b_.enter(attempt);
  const Operand refused = access(atomic_exch_b32, lock, 0, 1, Access::momentary);
  b_.branch(refused, together, holding);

  b_.enter(holding);
  for (uint32_t word = 0; word < 2; ++word) {
    b_.assign(old[word],
              access(ld_u32, address.base, address.offset + 4 * word, {}, Access::ordered));
  }
  if (instruction.atomic != Atomic::ld) {
    const Words value = updated(b_, instruction, old, sources);
    for (uint32_t word = 0; word < 2; ++word) {
      access(st_u32, address.base, address.offset + 4 * word, value[word], Access::ordered);
    }
  }
  // Memory may take the lock's line and the value's in either order.
  if (is_global) b_.emit({.opcode = memfence_screl, .access = Access::ordered});
  access(st_u32, lock, 0, 0, Access::ordered);
  b_.jump(together);

  b_.enter(together);
  b_.branch(refused, attempt, done);
  b_.enter(done);
  return old;
}

}  // namespace heddle::finalizer
