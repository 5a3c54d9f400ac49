// __builtin_memcmp, for each pair of address spaces.
#include "builtins.h"

#define COMPARE(a_segment, a_space, b_segment, b_space)                                         \
  int __heddle_memcmp_##a_segment##_##b_segment(a_space const uchar* a, b_space const uchar* b, \
                                                size_t bytes) {                                 \
    _Pragma("nounroll") for (size_t i = 0; i < bytes; ++i) {                                    \
      if (a[i] != b[i]) return a[i] - b[i];                                                     \
    }                                                                                           \
    return 0;                                                                                   \
  }

#define COMPARE_WITH_ALL(segment, space)                                             \
  COMPARE(segment, space, readonly, constant) COMPARE(segment, space, global, global) \
  COMPARE(segment, space, group, local) COMPARE(segment, space, private, private)

COMPARE_WITH_ALL(readonly, constant)
COMPARE_WITH_ALL(global, global)
COMPARE_WITH_ALL(group, local)
COMPARE_WITH_ALL(private, private)
