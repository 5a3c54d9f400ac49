// Launches from the device. See isa/device_queue.h. A child starts when the launches before it have
// ended, its parent among them, which is what the strictest of the three flags asks for.
#include "builtins.h"
#include "isa/device_queue.h"

// The words of a DispatchPacket, and the bits of its header, as in isa/dispatch.h.
enum { header_word, group_word, grid_word = 3, group_bytes_word = 7, arguments_word = 10, next_word = 13, packet_words = 16 };
#define DOORBELL_BIT (1 << 13)

global struct DeviceQueue* device_queue(void) HSAIL("ld_kernarg_align(4)_u32 [%__device_queue]");
uint launch_number(void) HSAIL("ld_kernarg_align(4)_u32 [%__launch_number]");

OVERLOAD queue_t get_default_queue(void) { return __builtin_astype((uint)device_queue(), queue_t); }

// A group size of 0 leaves the choice to the launch.
OVERLOAD ndrange_t ndrange_1D(size_t offset, size_t grid, size_t group) {
  return (ndrange_t){1, {offset}, {grid, 1, 1}, {group, 1, 1}};
}
OVERLOAD ndrange_t ndrange_2D(const size_t offset[2], const size_t grid[2], const size_t group[2]) {
  return (ndrange_t){2, {offset[0], offset[1]}, {grid[0], grid[1], 1}, {group[0], group[1], 1}};
}
OVERLOAD ndrange_t ndrange_3D(const size_t offset[3], const size_t grid[3], const size_t group[3]) {
  return (ndrange_t){3, {offset[0], offset[1], offset[2]}, {grid[0], grid[1], grid[2]}, {group[0], group[1], group[2]}};
}

#define SHORTER_FORMS(name, Sizes, none)            \
  OVERLOAD ndrange_t name(Sizes grid, Sizes group) { \
    const size_t none = {0};                         \
    return name(zeros, grid, group);                 \
  }                                                  \
  OVERLOAD ndrange_t name(Sizes grid) {              \
    const size_t none = {0};                         \
    return name(grid, zeros);                        \
  }
SHORTER_FORMS(ndrange_1D, size_t, zeros)
SHORTER_FORMS(ndrange_2D, const private size_t*, zeros[2])
SHORTER_FORMS(ndrange_3D, const private size_t*, zeros[3])

static global const struct BlockPlan* plan_of(uint block) {
  return (global const struct BlockPlan*)(device_queue() + 1) + block;
}

uint __heddle_block_most_items(uint block) { return plan_of(block)->most_items; }

static uint entry_address(const struct DeviceQueue* queue, uint index) {
  return queue->entries + (index & (queue->capacity - 1)) * queue->entry_bytes;
}

// The bit changes with each round of the ring, so nobody has to clear an entry.
static uint doorbell_of(const struct DeviceQueue* queue, uint index) { return (index & queue->capacity) == 0; }

// The translator calls this for `enqueue_kernel`. `captured` is the block's literal.
int __heddle_enqueue(uint block, const ndrange_t* range, const uint* captured, uint captured_words,
                     const uint* local_sizes, uint locals) {
  if (!device_queue()) return CLK_INVALID_QUEUE;
  const struct DeviceQueue queue = *device_queue();
  const struct BlockPlan plan = *plan_of(block);
  global const uint* pattern = (global const uint*)plan.pattern;

  uint group[3], room = plan.usual_items, items = 1;
  bool is_valid = true;
  _Pragma("unroll") for (int d = 0; d < 3; ++d) {
    const uint grid = range->globalWorkSize[d], given = range->localWorkSize[d];
    group[d] = given != 0 ? given : min(grid, room);
    room >>= 32 - clz(group[d] - 1);
    items *= group[d];
    is_valid &= grid != 0 && group[d] <= plan.most_items && items <= plan.most_items &&
                range->globalWorkOffset[d] <= -grid;
  }
  if (!is_valid) return CLK_INVALID_NDRANGE;
  uint group_bytes = pattern[group_bytes_word];
  _Pragma("unroll") for (uint i = 0; i < locals; ++i) {
    if (local_sizes[i] == 0) return CLK_INVALID_ARG_SIZE;
    group_bytes = add_sat((group_bytes + 15) & -16, local_sizes[i]);
    if (group_bytes > queue.group_memory_bytes) return CLK_OUT_OF_RESOURCES;
  }

  // This launch's own entry and all later ones are in use.
  const uint index = atomic_inc(&device_queue()->launches);
  if (index - sub_sat(launch_number(), 1U) >= queue.capacity) {
    atomic_dec(&device_queue()->launches);
    return CLK_DEVICE_QUEUE_FULL;
  }

  global uint* entry = (global uint*)entry_address(&queue, index);
  uint packet[packet_words];
  _Pragma("unroll") for (int i = 0; i < packet_words; ++i) packet[i] = pattern[i];
  for (uint i = entry_arguments_word + captured_words; i < plan.words; ++i) entry[i] = pattern[i];
  _Pragma("unroll") for (uint i = 0; i < captured_words; ++i) entry[entry_arguments_word + i] = captured[i];
  _Pragma("unroll") for (uint i = 0, end = packet[group_bytes_word]; i < locals; ++i) {
    end = (end + 15) & -16;
    entry[plan.first_local_word + i] = end;
    end += local_sizes[i];
  }
  _Pragma("unroll") for (int d = 0; d < 3; ++d) {
    entry[plan.offset_words[d]] = range->globalWorkOffset[d];
    entry[plan.group_words[d]] = group[d];
    entry[plan.grid_words[d]] = packet[grid_word + d] = range->globalWorkSize[d];
  }
  entry[plan.dimensions_word] = range->workDimension;
  entry[plan.number_word] = index + 1;
  entry[entry_parent_word] = launch_number();
  packet[header_word] |= range->workDimension << 16 | doorbell_of(&queue, index) * DOORBELL_BIT;
  packet[group_word] = group[0] | group[1] << 16;
  packet[group_word + 1] = group[2];
  packet[group_bytes_word] = group_bytes;
  packet[arguments_word] = (uint)(entry + entry_arguments_word);
  packet[next_word] = entry_address(&queue, index + 1) | doorbell_of(&queue, index + 1);
  // The header, with the doorbell, comes last.
  _Pragma("unroll") for (int i = packet_words - 1; i >= 0; --i) entry[i] = packet[i];
  return CLK_SUCCESS;
}
