// The one device, and the hints that mean nothing to it.
#include "host/cuda/device.h"

#include "compiler/finalizer/finalizer.h"
#include "host/cuda/memory.h"
#include "host/cuda/modules.h"
#include "host/cuda/streams.h"
#include "host/cuda/textures.h"
#include "host/driver/launch_plan.h"

namespace heddle::cuda {
namespace {

void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

size_t limit_of(cudaLimit limit) {
  constexpr size_t stack_bytes = 4096;
  if (limit == cudaLimitStackSize) return stack_bytes;
  require(limit == cudaLimitPrintfFifoSize, cudaErrorUnsupportedLimit);
  return printf_capacity(core().facts().memory_bytes);
}

cudaError_t hint() {
  return call([] {});
}

}  // namespace

cudaDeviceProp properties() {
  const CoreFacts& facts = core().facts();
  const Target& target = facts.target;
  cudaDeviceProp device{};
  fmt::format_to(device.name, "Heddle {}x{}", target.lanes, target.warps);
  device.totalGlobalMem = device.memPitch = facts.memory_bytes;
  device.totalConstMem = 65536;
  device.textureAlignment = device.texturePitchAlignment = 16;
  device.sharedMemPerBlock = device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor =
      static_cast<size_t>(target.group_memory_bytes);
  device.regsPerBlock = device.regsPerMultiprocessor =
      target.register_rows * target.schedulers * target.lanes;
  device.warpSize = std::min(target.lanes, 32);
  device.multiProcessorCount = static_cast<int>(facts.cores);
  device.maxThreadsPerBlock = largest_group(target, most_block_threads, min_register_budget);
  device.maxThreadsPerMultiProcessor = target.lanes * target.warps;
  device.maxBlocksPerMultiProcessor = target.groups;
  std::ranges::fill(device.maxThreadsDim, device.maxThreadsPerBlock);
  std::ranges::fill(device.maxGridSize, UINT32_MAX / most_block_threads);
  // A float can name each of these texels.
  device.maxTexture1D = 1 << 24;
  std::ranges::fill(device.maxTexture2D, device.maxTexture1D);
  std::ranges::fill(device.maxTexture3D, device.maxTexture1D);
  device.maxTexture1DLinear = INT32_MAX;
  device.major = 7;  // As __CUDA_ARCH__ says.
  device.clockRate = device.memoryClockRate = static_cast<int>(facts.clock_hz / 1000);
  // Programs take the peak for two transfers in each of the memory's cycles.
  device.memoryBusWidth = static_cast<int>(facts.memory_bytes_per_cycle) * 8 / 2;
  device.l2CacheSize = static_cast<int>(facts.l2_bytes);
  device.concurrentKernels = facts.queues > 1 ? 1 : 0;
  device.deviceOverlap = device.asyncEngineCount = 1;
  device.canMapHostMemory = device.unifiedAddressing = device.managedMemory = 1;
  return device;
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaGetDeviceCount(int* count) {
  return call_anyway([&] { out(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return call_anyway([&] { out(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return call_anyway([&] { require_device(device); });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) {
  return cudaGetDevice(device);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call_anyway([&] {
    require_device(device);
    out(properties) = heddle::cuda::properties();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call_anyway([&] {
    require_device(device);
    const cudaDeviceProp all = properties();
#define MEMBER_OF(name, number, member) {cudaDevAttr##name, static_cast<int>(all.member)},
    const std::map<cudaDeviceAttr, int> values{__HEDDLE_ATTRIBUTES(MEMBER_OF)};
    require(values.contains(attribute));
    out(value) = values.at(attribute);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return call([&] {
    require_device(device | peer);
    out(can) = 0;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&] { out(value) = limit_of(limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&] {
    if (value <= limit_of(limit)) return;
    refuse(cudaErrorInvalidValue,
           limit == cudaLimitStackSize
               ? "for a larger stack, define `__device__ unsigned heddle_stack_bytes = N;`"
               : fmt::format("a launch can print at most {} bytes", limit_of(limit)));
  });
}

cudaError_t cudaDeviceReset() {
  return call_anyway([] {
    reset_streams();
    reset_textures();
    reset_memory();
    reset_modules();
    sticky_error() = cudaSuccess;
    cudaGetLastError();
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call_anyway([&] { out(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}

cudaError_t cudaSetDeviceFlags(unsigned) { return hint(); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return hint(); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache) { return hint(); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return hint(); }
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return hint(); }
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return hint(); }
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t) { return hint(); }
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return hint(); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned) { return hint(); }
cudaError_t cudaProfilerStart() { return hint(); }
cudaError_t cudaProfilerStop() { return hint(); }
