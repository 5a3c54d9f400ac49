// Uses the multipliers, the SFU and its table, the SIMT stack, barriers, every RAM and atomics.
kernel void every_unit(global const uint* in, global uint* out) {
  local uint shared[16];
  const uint id = get_global_id(0), n = get_global_size(0), me = get_local_id(0);
  uint x = in[id];
  for (uint i = 0; i < (x >> 2) % 5; ++i) x = x * 2654435761u + mul_hi(x, in[(id + i) % n]);
  shared[me] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  ((local uchar*)shared)[4 * me + (me & 3)] = (uchar)id;
  barrier(CLK_LOCAL_MEM_FENCE);
  const float f = (float)shared[15 - me] * 0x1p-30f;
  out[id] = x / (me + 3);
  out[n + id] = as_uint(fma(f, sqrt(f), 1.0f / (f + 1.0f)));
  out[2 * n + id] = as_uint(native_exp2(f) + native_sin(f));
  atomic_add(&out[3 * n], x);
}
