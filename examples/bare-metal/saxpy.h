/* Runs firmware/examples/saxpy.cl on a core in your own system. See docs/guides/integration.md. */
#ifndef HEDDLE_EXAMPLE_SAXPY_H
#define HEDDLE_EXAMPLE_SAXPY_H

#include <stdint.h>

/* What the system provides. The register functions must order the accesses to the window around
   their own, as Linux's readl and writel do. */
struct heddle_platform {
  uint32_t (*read_register)(uint32_t offset);
  void (*write_register)(uint32_t offset, uint32_t value);
  uint8_t* window;         /* Memory that the core reaches and the processor does not cache. */
  uint64_t window_address; /* Its address on the core's AXI port; a multiple of 4096. */
  uint32_t window_bytes;
};

enum { saxpy_no_core = -1, saxpy_no_room = -2, saxpy_other_core = -3 };

/* y = a * x + y. Returns 0, one of the above, or a HEDDLE_FAULT_ number. */
int saxpy(const struct heddle_platform* gpu, float a, const float* x, float* y, uint32_t n);

#endif
