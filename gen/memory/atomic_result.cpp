#include "gen/memory/units.h"

namespace heddle::gen {

Signal atomic_result(Module& m, const Signal& opcode, const Signal& old, const Signal& b,
                     const Signal& c, const Name& name) {
  const auto is = [&](Opcode candidate) { return opcode == label_of(candidate); };
  const Signal is_signed = is(Opcode::atomic_min_s32) | is(Opcode::atomic_max_s32);
  const Signal below = m.let(name.dot("below"), (old < b) ^ (is_signed & (old[31] ^ b[31])));
  const Signal equal = m.let(name.dot("equal"), old == b);
  const Signal increments = m.let(name.dot("increments"), is(Opcode::atomic_wrapinc_u32));
  const Signal decrements = m.let(name.dot("decrements"), is(Opcode::atomic_wrapdec_u32));
  const Signal subtracts = m.let(name.dot("subtracts"), is(Opcode::atomic_sub_u32));
  const Signal swaps = m.let(name.dot("swaps"), is(Opcode::atomic_cas_b32));

  const Signal addend = m.let(name.dot("addend"), only_if(~increments & ~decrements, b) ^
                                                      repeat(subtracts | decrements, 32));
  const Signal sum = m.let(name.dot("sum"), old + addend + (subtracts | increments).resize(32));
  const Signal adds =
      m.let(name.dot("adds"), is(Opcode::atomic_add_u32) | subtracts | (increments & below) |
                                  (decrements & any(old) & (below | equal)));
  const Signal keeps = m.let(
      name.dot("keeps"), ((is(Opcode::atomic_min_u32) | is(Opcode::atomic_min_s32)) & below) |
                             ((is(Opcode::atomic_max_u32) | is(Opcode::atomic_max_s32)) & ~below) |
                             (swaps & ~equal));
  m.comment("Two bits choose among b, AND, OR and XOR, so that a bit of all four takes one LUT.");
  const Signal ors = m.let(name.dot("ors"), is(Opcode::atomic_or_b32) | is(Opcode::atomic_xor_b32));
  const Signal masks =
      m.let(name.dot("masks"), is(Opcode::atomic_and_b32) | is(Opcode::atomic_xor_b32));
  const Signal bitwise =
      m.let(name.dot("bitwise"), mux(ors, mux(masks, old ^ b, old | b), mux(masks, old & b, b)));
  const Signal plain = m.let(name.dot("plain"), mux(swaps, c, only_if(~increments, bitwise)));
  return m.let(name.dot("result"), mux(adds, sum, mux(keeps, old, plain)));
}

}  // namespace heddle::gen
