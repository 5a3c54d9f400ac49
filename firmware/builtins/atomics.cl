// The 64-bit atomics. Those of 32 bits are libclc's.
#include "builtins.h"

// clang has no builtin for all of these. `kind` is the first letter of HSAIL's type.
#define UPDATE(space, type, name, instruction, kind)                                  \
  type name##_##space##_##type(volatile space type* p, type x)                        \
      HSAIL("atomic " instruction " " kind " " #space " " #type);                     \
  OVERLOAD type atom_##name(volatile space type* p, type x) { return name##_##space##_##type(p, x); }

#define ATOMICS(space, type, kind)                                                          \
  UPDATE(space, type, add, "add", "u") UPDATE(space, type, sub, "sub", "u")                 \
  UPDATE(space, type, min, "min", kind) UPDATE(space, type, max, "max", kind)               \
  UPDATE(space, type, and, "and", "b") UPDATE(space, type, or, "or", "b")                   \
  UPDATE(space, type, xor, "xor", "b") UPDATE(space, type, xchg, "exch", "b")               \
  OVERLOAD type atom_inc(volatile space type* p) { return atom_add(p, (type)1); }           \
  OVERLOAD type atom_dec(volatile space type* p) { return atom_sub(p, (type)1); }           \
  OVERLOAD type atom_cmpxchg(volatile space type* p, type expected, type x) {               \
    return __sync_val_compare_and_swap(p, expected, x);                                     \
  }

ATOMICS(global, long, "s") ATOMICS(global, ulong, "u")
ATOMICS(local, long, "s") ATOMICS(local, ulong, "u")
