// Stores of halves that round in a given direction. libclc's go wrong below the smallest half.
#include "builtins.h"

#define STORE(store, mode, from, n, space)                                  \
  OVERLOAD void store##n##mode(from##n x, size_t offset, space half* p) {   \
    store##n(convert_float##n(convert_half##n##mode(x)), offset, p);        \
  }
#define IN_SPACES(store, mode, from, n) \
  STORE(store, mode, from, n, global) STORE(store, mode, from, n, local) STORE(store, mode, from, n, private)
#define VECTOR_STORES(n, mode, from) IN_SPACES(vstore_half, mode, from, n) IN_SPACES(vstorea_half, mode, from, n)
#define STORES(mode, from) IN_SPACES(vstore_half, mode, from, ) VECTORS(VECTOR_STORES, mode, from)

STORES(_rte, float) STORES(_rtz, float) STORES(_rtp, float) STORES(_rtn, float)
STORES(_rte, double) STORES(_rtz, double) STORES(_rtp, double) STORES(_rtn, double)
