// A little of everything that the hardware does. The result depends on no timing.
kernel void workout(global const uint* in, global uint* out, global uchar* bytes, global uint* sum) {
  local uint shared[56];
  const uint id = get_global_id(0), n = get_global_size(0);
  const uint item = get_local_id(0), items = get_local_size(0);

  uint own[5];
  for (uint i = 0; i < 5; ++i) own[i] = in[(id * 37 + i * 11) % n] + in[id];
  uint value = own[own[0] % 5];
  for (uint i = 0; i < value % 4; ++i) {
    if (value & (16 << i)) value += own[i] / (item + 1);
    else value ^= popcount(in[(id + i) % n]);
  }

  for (uint i = item; i < 56; i += items) shared[i] = value + i;
  barrier(CLK_LOCAL_MEM_FENCE);
  value += shared[value % 56] + ((local short*)shared)[item % 112];
  barrier(CLK_LOCAL_MEM_FENCE);
#if ATOMICS
  atomic_add(&shared[item % 3], value);
  atomic_xor(&sum[id % 2 * 70], value);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
#if FLOATS
  value += (uint)sqrt(fma((float)(value & 0xFFFF), 1.5f, 3.0f));
#endif
  bytes[3 * id] = value;
  out[id] = value + shared[1];
  out[id] += bytes[3 * id] + out[n + id];
}
