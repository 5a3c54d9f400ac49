// A random tree of launches, of two blocks. Each launch's shape and its number of children follow
// from its `name`, and so does what it adds to the totals.

enum { launches, items, checksum, refused, too_early };

uint mixed(uint x) {
  x = (x ^ x >> 16) * 0x45D9F3B;
  return x ^ x >> 13;
}

// `written` holds what every work-item of the parent stored before it ended.
void member(uint name, int depth, uint parent_items, global uint* written, global uint* totals) {
  const uint id = get_global_linear_id(), count = get_global_size(0) * get_global_size(1);
  if (id == 0) atomic_inc(&totals[launches]);
  if (written[depth + 1] < parent_items) atomic_inc(&totals[too_early]);
  atomic_inc(&totals[items]);
  atomic_add(&totals[checksum], mixed(name + get_global_id(0) + 7 * get_local_size(0)));

  const uint child = mixed(name + id);
  int error = CLK_SUCCESS;
  if (depth > 0 && id < 3 && child % 4 != 0) {
    const uint flags = child / 4 % 3;
    const size_t grid[] = {1 + child / 16 % 9, 1 + child / 256 % 2}, group[] = {1 + child / 512 % 4, 1};
    if (child / 2048 % 2 == 0) {
      error = enqueue_kernel(get_default_queue(), flags, ndrange_2D(grid, group),
                             ^{ member(child, depth - 1, count, written, totals); });
    } else {
      error = enqueue_kernel(
          get_default_queue(), flags, ndrange_1D(5, grid[0], group[0]),
          ^(local void* first, local void* second) {
            local uint* const places[] = {first, second};
            volatile uint own[2] = {child, depth};
            for (int i = 0; i < 2; ++i) places[i][get_local_id(0)] = own[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            member(places[0][0], places[1][0] - 1, count, written, totals);
          },
          16U, 16U);
    }
  }
  if (error != CLK_SUCCESS) atomic_inc(&totals[refused]);
  atomic_inc(&written[depth]);
}

kernel void tree(uint name, int depth, global uint* written, global uint* totals) {
  member(name, depth, 0, written, totals);
}

// A line of launches, of which the last faults, hangs or prints.
kernel void line(int left, int ending, global int* out) {
  if (left > 0) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
      ++*out;
      line(left - 1, ending, out);
    });
  } else if (ending == 1) {
    *out = *(global int*)((global char*)out + *out / 1000 + 1);
  } else if (ending == 2) {
    while (*(volatile global int*)out != 0) continue;
  } else if (ending == 3) {
    out[1 << 20] = 0;
  } else if (ending == 4) {
    printf("%d\n", *out);
  }
}

// Each work-item tries to launch one child.
kernel void flood(global int* errors, uint group) {
  errors[get_global_id(0)] = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT,
                                            ndrange_1D(1, group), ^{ atomic_inc(&errors[16]); });
}
