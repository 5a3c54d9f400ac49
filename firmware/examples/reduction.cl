// Adds up an array. Each group folds its share in half again and again in group memory, with a
// barrier between the steps, and then adds its sum to the total with one atomic. The work-items
// that stay busy are always the first ones, so whole warps fall idle and few diverge.
//
//   heddle run firmware/examples/reduction.cl --grid 1000 --arg values=iota:u32:1000 \
//       --arg total=zeros:u32:1 --arg partial=local:1024 --print total
//
// `partial` needs four bytes for each work-item of a group.

kernel void reduction(global const uint* values, global uint* total, local uint* partial) {
  const uint me = get_local_id(0);
  partial[me] = values[get_global_id(0)];
  for (uint count = get_local_size(0); count > 1;) {
    const uint kept = (count + 1) / 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me + kept < count) partial[me] += partial[me + kept];
    count = kept;
  }
  if (me == 0) atomic_add(total, partial[0]);
}
