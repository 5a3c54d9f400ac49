// Each kind of divergence, and of access.

kernel void paths(global const uint* in, global uint* out) {
  local uint shared[64];
  const uint id = get_global_id(0);
  const uint me = get_local_id(0);
  uint x = in[id];
  shared[me] = x;
  if (id % 2 == 0) {
    if (x % 7 == 0) return;
    if (id % 4 == 0) {
      x += in[x % 256] / (id + 1);
    } else {
      for (uint i = 0; i < x % 5; ++i) atomic_add(&out[256], i);
    }
  } else {
    for (uint i = 0; i < (id & 6); ++i) {
      if (in[i + id % 8] % 3 == 0) break;
      x ^= shared[(me * 8 + i) % 64];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = x;
}
