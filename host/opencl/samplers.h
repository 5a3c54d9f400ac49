#pragma once

#include "host/opencl/platform.h"

namespace heddle::icd {

struct ClSampler : Handled<cl_sampler, CL_INVALID_SAMPLER> {
  // As a kernel would write them, with CLK_ADDRESS_CLAMP and the like.
  [[nodiscard]] uint32_t flags() const {
    return normalised | (addressing - CL_ADDRESS_NONE) << 1 |
           (filter == CL_FILTER_LINEAR ? 0x20U : 0x10U);
  }

  Ref<ClContext> context;
  cl_bool normalised = CL_FALSE;
  cl_addressing_mode addressing = CL_ADDRESS_NONE;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

}  // namespace heddle::icd
