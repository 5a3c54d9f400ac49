// The parts from which the translator builds each call to printf. See compiler/frontend/printf_buffer.h.
#include "builtins.h"

typedef struct {
  uint capacity;
  uint reserved_bytes;
  uint lost_calls;
} Header;

global Header* printf_buffer(void) HSAIL("ld_kernarg_align(4)_u32 [%__printf_buffer]");

// Where a record of this size goes, or null.
global void* __heddle_printf_reserve(uint bytes) {
  global Header* header = printf_buffer();
  if (!header) return 0;
  // Once the buffer is full the count rests, so that it cannot wrap round.
  if (atomic_or(&header->reserved_bytes, 0) < header->capacity) {
    const uint start = atomic_add(&header->reserved_bytes, bytes);
    if (start + bytes <= header->capacity) return (global uchar*)(header + 1) + start;
  }
  atomic_inc(&header->lost_calls);
  return 0;
}

// A copy stores whole words, and pads the last with the string's own terminator.
#define STRINGS(segment, space)                                                                 \
  uint __heddle_printf_length_##segment(space const uchar* text) {                              \
    uint length = 0;                                                                            \
    _Pragma("nounroll") while (text[length] != 0) ++length;                                     \
    return length;                                                                              \
  }                                                                                             \
  void __heddle_printf_copy_##segment(global uint* to, space const uchar* text, uint length) {  \
    _Pragma("nounroll") for (uint i = 0; i < length; i += 4) {                                  \
      *to++ = text[i] | text[i + 1] << 8 | text[i + 2 < length ? i + 2 : length] << 16 |        \
              (uint)text[i + 3 < length ? i + 3 : length] << 24;                                \
    }                                                                                           \
  }

STRINGS(readonly, constant)
STRINGS(global, global)
STRINGS(group, local)
STRINGS(private, private)
