// Counts how often each byte occurs. A group counts in its own bins, where atomics are cheap, and
// adds only their totals to the bins in global memory.
//
//   heddle run firmware/examples/histogram.cl --grid 512 --arg length=4096 \
//       --arg bytes=random:u8:4096 --arg bins=zeros:u32:256 --print bins

#define BINS 256

kernel void histogram(uint length, global const uchar* bytes, global uint* bins) {
  local uint counts[BINS];
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint i = get_global_id(0); i < length; i += get_global_size(0)) atomic_inc(&counts[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) {
    if (counts[bin] != 0) atomic_add(&bins[bin], counts[bin]);
  }
}
