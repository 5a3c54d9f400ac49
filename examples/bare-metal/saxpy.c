/* heddle generate -c CONFIG -o core
   heddle compile -c CONFIG firmware/examples/saxpy.cl --emit c -o core/saxpy_kernel.h
   cc -std=c99 -I core -c examples/bare-metal/saxpy.c */
#include "saxpy.h"

#include <string.h>

#include "heddle_regs.h"
#include "saxpy_kernel.h"

/* Device addresses, which are offsets into the window. Address 0 is the null pointer. */
enum { ring_at = 64, arguments_at = 256, image_at = 512 };

/* Runs the kernel at image_at over `items` work-items, and returns the fault's cause. */
static int launch(const struct heddle_platform* gpu, const struct heddle_kernel_descriptor* kernel,
                  uint32_t items, uint16_t group) {
  const struct heddle_dispatch_packet packet = {
      .header = HEDDLE_PACKET_KERNEL_DISPATCH,
      .setup = 1,
      .workgroup_size = {group, 1, 1},
      .grid_size = {items, 1, 1},
      .private_segment_size = (kernel->private_bytes + 3) & ~3U,
      .group_segment_size = kernel->group_bytes,
      .kernel_object = image_at,
      .kernarg_address = arguments_at,
  };
  const uint32_t ticket = (gpu->read_register(HEDDLE_REG_READ_INDEX) + 1) & 0xFFFF;
  memcpy(gpu->window + ring_at, &packet, sizeof packet);
  gpu->write_register(HEDDLE_REG_MEMORY_BASE_LOW, (uint32_t)gpu->window_address);
  gpu->write_register(HEDDLE_REG_MEMORY_BASE_HIGH, (uint32_t)(gpu->window_address >> 32));
  gpu->write_register(HEDDLE_REG_QUEUE_BASE, ring_at);
  gpu->write_register(HEDDLE_REG_QUEUE_SIZE, 1);
  gpu->write_register(HEDDLE_REG_FAULT_CAUSE, 0);
  gpu->write_register(HEDDLE_REG_DOORBELL, ticket);
  while (gpu->read_register(HEDDLE_REG_READ_INDEX) != ticket) continue;
  return (int)gpu->read_register(HEDDLE_REG_FAULT_CAUSE);
}

int saxpy(const struct heddle_platform* gpu, float a, const float* x, float* y, uint32_t n) {
  if (gpu->read_register(HEDDLE_REG_MAGIC) != HEDDLE_MAGIC_VALUE ||
      gpu->read_register(HEDDLE_REG_VERSION) != HEDDLE_VERSION_VALUE) {
    return saxpy_no_core;
  }
  if (gpu->read_register(HEDDLE_REG_LANES) != heddle_saxpy_lanes) return saxpy_other_core;
  if (n == 0) return 0;

  struct heddle_kernel_descriptor kernel;
  memcpy(&kernel, heddle_saxpy_image, sizeof kernel);
  const uint32_t private_at = (image_at + (uint32_t)sizeof heddle_saxpy_image + 255) & ~255U;
  const uint32_t resident = gpu->read_register(HEDDLE_REG_CORES) *
                            gpu->read_register(HEDDLE_REG_LANES) *
                            gpu->read_register(HEDDLE_REG_WARPS);
  const uint32_t x_at = private_at + resident * ((kernel.private_bytes + 3) & ~3U);
  if (x_at + 8 * (uint64_t)n > gpu->window_bytes) return saxpy_no_room;
  const uint32_t y_at = x_at + 4 * n;

  uint8_t* arguments = gpu->window + arguments_at;
  memset(arguments, 0, kernel.kernarg_bytes);
  memcpy(arguments + heddle_saxpy_offset_a, &a, 4);
  memcpy(arguments + heddle_saxpy_offset_x, &x_at, 4);
  memcpy(arguments + heddle_saxpy_offset_y, &y_at, 4);
  memcpy(gpu->window + image_at, heddle_saxpy_image, sizeof heddle_saxpy_image);
  memcpy(gpu->window + x_at, x, 4 * n);
  memcpy(gpu->window + y_at, y, 4 * n);

  gpu->write_register(HEDDLE_REG_PRIVATE_BASE, private_at);
  const int fault = launch(gpu, &kernel, n, heddle_saxpy_max_group);
  if (fault == HEDDLE_FAULT_NONE) memcpy(y, gpu->window + y_at, 4 * n);
  return fault;
}
