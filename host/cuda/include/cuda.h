// Of CUDA's driver API, only the queries that programs of the runtime API borrow from it.
#pragma once

#include <cuda_runtime_api.h>

#define CUDA_VERSION CUDART_VERSION
#define CUDA_SUCCESS cudaSuccess

typedef cudaError_t CUresult;
typedef int CUdevice;

static __inline__ CUresult cuInit(unsigned flags) {
  return flags ? cudaErrorInvalidValue : cudaSetDevice(0);
}
static __inline__ CUresult cuDeviceGetCount(int* count) { return cudaGetDeviceCount(count); }
static __inline__ CUresult cuDeviceGet(CUdevice* device, int number) {
  return cudaSetDevice(*device = number);
}
static __inline__ CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return cudaMemGetInfo(available, total);
}
static __inline__ CUresult cuCtxSynchronize(void) { return cudaDeviceSynchronize(); }
static __inline__ CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
  return cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}
