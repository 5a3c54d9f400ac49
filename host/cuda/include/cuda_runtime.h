// All of the CUDA runtime. `heddle cc` includes this ahead of every .cu file.
#pragma once

#define __CUDA_RUNTIME_H__

#include <cuda_runtime_api.h>

#ifdef __CUDACC__
// This must come before the C library's headers.
#include <heddle_device/math.h>

#include <heddle_device/atomics.h>
#include <heddle_device/intrinsics.h>
#include <heddle_device/textures.h>
#include <heddle_device/threads.h>
#endif

#ifdef __cplusplus
extern "C++" {
#include <heddle_overloads.h>
}
#endif
