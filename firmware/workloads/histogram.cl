// Counts byte values. Each group counts into local memory with atomics, and returns its own bins.

#define BINS 256

kernel __attribute__((reqd_work_group_size(BINS, 1, 1)))
void count_bytes(int count, global const uchar* bytes, global int* bins_by_group) {
  local int bins[BINS];
  bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&bins[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  bins_by_group[get_global_id(0)] = bins[get_local_id(0)];
}
