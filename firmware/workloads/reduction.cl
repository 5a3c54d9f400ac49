// Adds up a vector: first within each work-item, then within each group.

#define GROUP 256

#ifdef cl_khr_subgroup_shuffle

// Lanes exchange sums through shuffles, and only one word for each sub-group passes through memory.
int group_sum(int sum, local int* shared) {
  for (uint distance = get_max_sub_group_size() / 2; distance > 0; distance /= 2) {
    sum += sub_group_shuffle_xor(sum, distance);
  }
  if (get_sub_group_local_id() == 0) shared[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    for (uint other = 1; other < get_num_sub_groups(); ++other) sum += shared[other];
  }
  return sum;
}

#else

// A device without shuffles folds local memory in halves.
int group_sum(int sum, local int* shared) {
  const int item = get_local_id(0);
  for (int active = GROUP / 2; active > 0; active /= 2) {
    if (item >= active && item < 2 * active) shared[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < active) sum += shared[item + active];
  }
  return sum;
}

#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduce(int count, global const int* values, global int* total) {
  local int shared[GROUP];
  int sum = 0;
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
  sum = group_sum(sum, shared);  // Only the first work-item gets all of it.
  if (get_local_id(0) == 0) atomic_add(total, sum);
}
