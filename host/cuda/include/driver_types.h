// The types and constants of the CUDA runtime, with the values that CUDA 11.8 gives them. Programs
// that are already built depend on these layouts.
#pragma once

#include <limits.h>
#include <stddef.h>
#include <vector_types.h>

#define __DRIVER_TYPES_H__
#define CUDART_VERSION 11080

#define __HEDDLE_ERRORS(ROW)                                                         \
  ROW(cudaSuccess, 0, "no error")                                                    \
  ROW(cudaErrorInvalidValue, 1, "an argument is invalid")                            \
  ROW(cudaErrorMemoryAllocation, 2, "out of memory")                                 \
  ROW(cudaErrorInitializationError, 3, "the device could not be opened")             \
  ROW(cudaErrorInvalidConfiguration, 9, "invalid configuration of a launch")         \
  ROW(cudaErrorInvalidPitchValue, 12, "a pitch is less than the width")              \
  ROW(cudaErrorInvalidSymbol, 13, "no device variable has this address")             \
  ROW(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                   \
  ROW(cudaErrorInvalidTexture, 18, "no texture reference has this address")          \
  ROW(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")           \
  ROW(cudaErrorInvalidMemcpyDirection, 21, "invalid direction of a copy")            \
  ROW(cudaErrorInvalidFilterSetting, 26, "integers cannot be filtered")              \
  ROW(cudaErrorInvalidNormSetting, 27,                                               \
      "only integers of 8 or 16 bits can be read as normalized floats")              \
  ROW(cudaErrorInvalidDeviceFunction, 98, "no kernel has this address")              \
  ROW(cudaErrorNoDevice, 100, "there is no device")                                  \
  ROW(cudaErrorInvalidDevice, 101, "invalid device number")                          \
  ROW(cudaErrorInvalidKernelImage, 200, "the device code cannot run on this core")   \
  ROW(cudaErrorUnsupportedLimit, 215, "the device has no such limit")                \
  ROW(cudaErrorInvalidResourceHandle, 400, "invalid stream, event or array")         \
  ROW(cudaErrorNotReady, 600, "the work has not ended yet")                          \
  ROW(cudaErrorIllegalAddress, 700, "a kernel made an illegal memory access")        \
  ROW(cudaErrorLaunchOutOfResources, 701, "a launch needs more than the device has") \
  ROW(cudaErrorLaunchTimeout, 702, "a kernel hung")                                  \
  ROW(cudaErrorAssert, 710, "an assertion failed in a kernel")                       \
  ROW(cudaErrorHostMemoryAlreadyRegistered, 712, "the memory is registered already") \
  ROW(cudaErrorHostMemoryNotRegistered, 713, "the memory is not registered")         \
  ROW(cudaErrorMisalignedAddress, 716, "a kernel used a misaligned address")         \
  ROW(cudaErrorLaunchFailure, 719, "a kernel failed")                                \
  ROW(cudaErrorNotSupported, 801, "the operation is not supported")                  \
  ROW(cudaErrorUnknown, 999, "unknown error")

typedef enum cudaError {
#define __HEDDLE_ROW(name, value, text) name = (value),
  __HEDDLE_ERRORS(__HEDDLE_ROW)
#undef __HEDDLE_ROW
  // Programs name these, but Heddle never returns them.
  cudaErrorCudartUnloading = 4,
  cudaErrorProfilerDisabled = 5,
  cudaErrorProfilerNotInitialized = 6,
  cudaErrorProfilerAlreadyStarted = 7,
  cudaErrorProfilerAlreadyStopped = 8,
  cudaErrorInvalidHostPointer = 16,
  cudaErrorInvalidTextureBinding = 19,
  cudaErrorAddressOfConstant = 22,
  cudaErrorTextureFetchFailed = 23,
  cudaErrorTextureNotBound = 24,
  cudaErrorSynchronizationError = 25,
  cudaErrorMixedDeviceExecution = 28,
  cudaErrorNotYetImplemented = 31,
  cudaErrorMemoryValueTooLarge = 32,
  cudaErrorInsufficientDriver = 35,
  cudaErrorInvalidSurface = 37,
  cudaErrorDuplicateVariableName = 43,
  cudaErrorDuplicateTextureName = 44,
  cudaErrorDuplicateSurfaceName = 45,
  cudaErrorDevicesUnavailable = 46,
  cudaErrorIncompatibleDriverContext = 49,
  cudaErrorMissingConfiguration = 52,
  cudaErrorPriorLaunchFailure = 53,
  cudaErrorStartupFailure = 127,
  cudaErrorMapBufferObjectFailed = 205,
  cudaErrorUnmapBufferObjectFailed = 206,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorECCUncorrectable = 214,
  cudaErrorDeviceAlreadyInUse = 216,
  cudaErrorSharedObjectSymbolNotFound = 302,
  cudaErrorSharedObjectInitFailed = 303,
  cudaErrorPeerAccessAlreadyEnabled = 704,
  cudaErrorPeerAccessNotEnabled = 705,
  cudaErrorSetOnActiveProcess = 708,
  cudaErrorTooManyPeers = 711,
  cudaErrorApiFailureBase = 10000
} cudaError_t;

// Each with its member of cudaDeviceProp.
#define __HEDDLE_ATTRIBUTES(ROW)                                        \
  ROW(MaxThreadsPerBlock, 1, maxThreadsPerBlock)                        \
  ROW(MaxBlockDimX, 2, maxThreadsDim[0])                                \
  ROW(MaxBlockDimY, 3, maxThreadsDim[1])                                \
  ROW(MaxBlockDimZ, 4, maxThreadsDim[2])                                \
  ROW(MaxGridDimX, 5, maxGridSize[0])                                   \
  ROW(MaxGridDimY, 6, maxGridSize[1])                                   \
  ROW(MaxGridDimZ, 7, maxGridSize[2])                                   \
  ROW(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                    \
  ROW(TotalConstantMemory, 9, totalConstMem)                            \
  ROW(WarpSize, 10, warpSize)                                           \
  ROW(MaxRegistersPerBlock, 12, regsPerBlock)                           \
  ROW(ClockRate, 13, clockRate)                                         \
  ROW(TextureAlignment, 14, textureAlignment)                           \
  ROW(GpuOverlap, 15, deviceOverlap)                                    \
  ROW(MultiProcessorCount, 16, multiProcessorCount)                     \
  ROW(KernelExecTimeout, 17, kernelExecTimeoutEnabled)                  \
  ROW(Integrated, 18, integrated)                                       \
  ROW(CanMapHostMemory, 19, canMapHostMemory)                           \
  ROW(ComputeMode, 20, computeMode)                                     \
  ROW(ConcurrentKernels, 31, concurrentKernels)                         \
  ROW(EccEnabled, 32, ECCEnabled)                                       \
  ROW(MemoryClockRate, 36, memoryClockRate)                             \
  ROW(GlobalMemoryBusWidth, 37, memoryBusWidth)                         \
  ROW(L2CacheSize, 38, l2CacheSize)                                     \
  ROW(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)     \
  ROW(AsyncEngineCount, 40, asyncEngineCount)                           \
  ROW(UnifiedAddressing, 41, unifiedAddressing)                         \
  ROW(ComputeCapabilityMajor, 75, major)                                \
  ROW(ComputeCapabilityMinor, 76, minor)                                \
  ROW(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
  ROW(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)         \
  ROW(ManagedMemory, 83, managedMemory)                                 \
  ROW(ConcurrentManagedAccess, 89, concurrentManagedAccess)             \
  ROW(CooperativeLaunch, 95, cooperativeLaunch)                         \
  ROW(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)         \
  ROW(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)

enum cudaDeviceAttr {
#define __HEDDLE_ROW(name, value, member) cudaDevAttr##name = (value),
  __HEDDLE_ATTRIBUTES(__HEDDLE_ROW)
#undef __HEDDLE_ROW
};

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int regsPerBlock, regsPerMultiprocessor, warpSize, multiProcessorCount;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int maxThreadsDim[3], maxGridSize[3];
  int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
  int major, minor, computeMode;
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int deviceOverlap, asyncEngineCount, concurrentKernels, cooperativeLaunch;
  int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
  int kernelExecTimeoutEnabled, integrated, ECCEnabled, tccDriver, isMultiGpuBoard;
  int pciBusID, pciDeviceID, pciDomainID, streamPrioritiesSupported;
};

struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

enum cudaComputeMode {
  cudaComputeModeDefault,
  cudaComputeModeExclusive,
  cudaComputeModeProhibited,
  cudaComputeModeExclusiveProcess
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};
enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly = 1,
  cudaMemAdviseUnsetReadMostly,
  cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseUnsetPreferredLocation,
  cudaMemAdviseSetAccessedBy,
  cudaMemAdviseUnsetAccessedBy
};

// Flags, which programs combine across their kinds.
enum {
  cudaCpuDeviceId = -1,
  cudaDeviceScheduleAuto = 0,
  cudaDeviceScheduleSpin = 1,
  cudaDeviceScheduleYield = 2,
  cudaDeviceScheduleBlockingSync = 4,
  cudaDeviceBlockingSync = 4,
  cudaDeviceMapHost = 8,
  cudaHostAllocDefault = 0,
  cudaHostAllocPortable = 1,
  cudaHostAllocMapped = 2,
  cudaHostAllocWriteCombined = 4,
  cudaHostRegisterDefault = 0,
  cudaHostRegisterPortable = 1,
  cudaHostRegisterMapped = 2,
  cudaMemAttachGlobal = 1,
  cudaMemAttachHost = 2,
  cudaMemAttachSingle = 4,
  cudaStreamDefault = 0,
  cudaStreamNonBlocking = 1,
  cudaEventDefault = 0,
  cudaEventBlockingSync = 1,
  cudaEventDisableTiming = 2,
  cudaArrayDefault = 0
};

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct cudaArray* cudaArray_t;
typedef const struct cudaArray* cudaArray_const_t;
typedef void (*cudaHostFn_t)(void* data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

struct cudaPointerAttributes {
  enum cudaMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
};

struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
struct cudaExtent {
  size_t width, height, depth;
};
struct cudaPos {
  size_t x, y, z;
};
struct cudaMemcpy3DParms {
  cudaArray_t srcArray;
  struct cudaPos srcPos;
  struct cudaPitchedPtr srcPtr;
  cudaArray_t dstArray;
  struct cudaPos dstPos;
  struct cudaPitchedPtr dstPtr;
  struct cudaExtent extent;
  enum cudaMemcpyKind kind;
};

static __inline__ struct cudaPitchedPtr make_cudaPitchedPtr(void* pointer, size_t pitch,
                                                            size_t width, size_t height) {
  struct cudaPitchedPtr made = {pointer, pitch, width, height};
  return made;
}
static __inline__ struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
  struct cudaExtent made = {width, height, depth};
  return made;
}
static __inline__ struct cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
  struct cudaPos made = {x, y, z};
  return made;
}
