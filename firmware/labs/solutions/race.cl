// Each work-item gives the sum of its own number and all before it in its group.
// The lab is docs/labs/race.md.

#define N 64

kernel __attribute__((reqd_work_group_size(N, 1, 1)))
void running_sums(global const uint* in, global uint* out) {
  local uint sums[N];
  const uint l = get_local_id(0);
  sums[l] = in[get_global_id(0)];
  for (uint distance = 1; distance < N; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint earlier = l >= distance ? sums[l - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);  // All must have read before any writes.
    sums[l] += earlier;
  }
  out[get_global_id(0)] = sums[l];
}
