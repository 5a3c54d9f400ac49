// Barriers, fences and the copies that a work-group makes together.
#include "builtins.h"

void wait_for_group(void) HSAIL("barrier");
void release_to_group(void) HSAIL("memfence_screl_wg");
void acquire_from_group(void) HSAIL("memfence_scacq_wg");
void release_to_device(void) HSAIL("memfence_screl_agent");
void acquire_from_device(void) HSAIL("memfence_scacq_agent");
void order_in_group(void) HSAIL("memfence_scar_wg");
void order_in_device(void) HSAIL("memfence_scar_agent");

OVERLOAD void barrier(cl_mem_fence_flags flags) {
  release_to_group();
  wait_for_group();
  acquire_from_group();
}

// A global fence reaches other groups too, because programs pair one with an atomic to pass results.
#define FENCE(name, in_device, in_group)         \
  OVERLOAD void name(cl_mem_fence_flags flags) { \
    if (flags & CLK_GLOBAL_MEM_FENCE) {          \
      in_device();                               \
    } else {                                     \
      in_group();                                \
    }                                            \
  }

FENCE(mem_fence, order_in_device, order_in_group)
FENCE(read_mem_fence, acquire_from_device, acquire_from_group)
FENCE(write_mem_fence, release_to_device, release_to_group)

static size_t items_in_group(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

static size_t place_in_group(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
         get_local_id(0);
}

// The work-items share a copy out at once, so waiting for it is only a barrier.
OVERLOAD void wait_group_events(int count, event_t* events) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#define COPY(to_type, from_type, to_step, from_step)                                           \
  OVERLOAD event_t async_work_group_strided_copy(to_type* to, const from_type* from,           \
                                                 size_t count, size_t stride, event_t event) { \
    _Pragma("nounroll")                                                                        \
    for (size_t i = place_in_group(); i < count; i += items_in_group()) {                      \
      to[i * to_step] = from[i * from_step];                                                   \
    }                                                                                          \
    return event;                                                                              \
  }                                                                                            \
  OVERLOAD event_t async_work_group_copy(to_type* to, const from_type* from, size_t count,     \
                                         event_t event) {                                      \
    return async_work_group_strided_copy(to, from, count, 1, event);                           \
  }

#define COPIES(type)                       \
  COPY(local type, global type, 1, stride) \
  COPY(global type, local type, stride, 1) \
  OVERLOAD void prefetch(const global type* address, size_t count) {}

ALL_INTEGERS(COPIES)
ALL_LENGTHS(COPIES, half) ALL_LENGTHS(COPIES, float) ALL_LENGTHS(COPIES, double)
