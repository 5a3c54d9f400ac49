// Bentley and Sedgewick's multi-key quicksort. A launch is one group, which splits a range of strings
// three ways by one character. Each part then gets a launch of its own.

#define GROUP 64
#define STRING_BYTES 16  // With the zeros that end it.

// All the strings of a range agree before `depth`. Equal ones keep their order.
void sort_by_rank(global const uchar* strings, global const int* from, global int* to, int count, int depth) {
  for (int i = get_local_id(0); i < count; i += GROUP) {
    global const uchar* own = strings + from[i] * STRING_BYTES;
    int rank = 0;
    for (int j = 0; j < count; ++j) {
      global const uchar* other = strings + from[j] * STRING_BYTES;
      int at = depth;
      while (own[at] == other[at] && own[at] != 0) ++at;
      rank += other[at] < own[at] || (other[at] == own[at] && j < i);
    }
    to[rank] = from[i];
  }
}

// `order` has the strings' numbers. `tasks` is a count, and then three words for each range that the
// host is to launch.
kernel void split(global const uchar* strings, global int* order, global int* spare, int first,
                  int count, int depth, global int* tasks) {
  local int sizes[3], filled[3];
  const int id = get_local_id(0);
  if (id < 3) sizes[id] = filled[id] = 0;
  for (int i = first + id; i < first + count; i += GROUP) spare[i] = order[i];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (count <= GROUP) {
    sort_by_rank(strings, spare + first, order + first, count, depth);
    return;
  }

  const uchar pivot = strings[spare[first + count / 2] * STRING_BYTES + depth];
#define PART_OF(i) (1 + clamp(strings[spare[i] * STRING_BYTES + depth] - pivot, -1, 1))
  for (int i = first + id; i < first + count; i += GROUP) atomic_inc(&sizes[PART_OF(i)]);
  barrier(CLK_LOCAL_MEM_FENCE);
#define START_OF(part) (first + (part > 0 ? sizes[0] : 0) + (part > 1 ? sizes[1] : 0))
  for (int i = first + id; i < first + count; i += GROUP) {
    const int part = PART_OF(i);
    order[START_OF(part) + atomic_inc(&filled[part])] = spare[i];
  }

  if (id >= 3 || sizes[id] < 2 || (id == 1 && pivot == 0)) return;
  const int3 task = (int3)(START_OF(id), sizes[id], depth + (id == 1));
#ifdef ON_DEVICE
  // The child reads what the other work-items have written. If the queue is full, the host helps.
  if (enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP, ndrange_1D(GROUP, GROUP),
                     ^{ split(strings, order, spare, task.x, task.y, task.z, tasks); }) == CLK_SUCCESS) {
    return;
  }
#endif
  vstore3(task, atomic_inc(tasks), tasks + 1);
}
