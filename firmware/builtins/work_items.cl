// Where a work-item lies in the grid.
#include "builtins.h"

// HSAIL names the dimension in the instruction, whereas OpenCL takes it as a value.
#define BY_DIMENSION(name, before, after, otherwise)                                          \
  uint name##_x(void) HSAIL(before "0" after);                                                \
  uint name##_y(void) HSAIL(before "1" after);                                                \
  uint name##_z(void) HSAIL(before "2" after);                                                \
  OVERLOAD size_t name(uint d) {                                                              \
    return d == 0 ? name##_x() : d == 1 ? name##_y() : d == 2 ? name##_z() : otherwise;       \
  }

BY_DIMENSION(get_local_id, "workitemid_u32 ", "", 0)
BY_DIMENSION(get_group_id, "workgroupid_u32 ", "", 0)
BY_DIMENSION(get_global_size, "gridsize_u32 ", "", 1)
BY_DIMENSION(get_num_groups, "gridgroups_u32 ", "", 1)
// As in OpenCL 2.0, a group that is cut at the grid's edge reports the size that it really has.
BY_DIMENSION(get_local_size, "currentworkgroupsize_u32 ", "", 1)
BY_DIMENSION(get_global_offset, "ld_kernarg_align(4)_u32 [%__global_offset_", "]", 0)
BY_DIMENSION(__absolute_id, "workitemabsid_u32 ", "", 0)

OVERLOAD size_t get_global_id(uint d) { return __absolute_id(d) + get_global_offset(d); }

uint dimensions(void) HSAIL("dim_u32");
OVERLOAD uint get_work_dim(void) { return dimensions(); }
