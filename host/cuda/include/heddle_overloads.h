// The runtime's functions as C++ may call them: with any pointer, and with variables, kernels and
// textures in place of their addresses.
#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc((void**)pointer, bytes);
}
template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync((void**)pointer, bytes, stream);
}
template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)pointer, pitch, width, height);
}
template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)pointer, bytes, flags);
}
template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc((void**)pointer, bytes, flags);
}
template <class T>
cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned flags) {
  return cudaHostAlloc((void**)pointer, bytes, flags);
}
template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return cudaHostGetDevicePointer((void**)on_device, on_host, flags);
}
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}

#define __HEDDLE_SYMBOL (const void*)__builtin_addressof(symbol)
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(__HEDDLE_SYMBOL, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes,
                                    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync(__HEDDLE_SYMBOL, from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, __HEDDLE_SYMBOL, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, __HEDDLE_SYMBOL, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
  return cudaGetSymbolAddress(pointer, __HEDDLE_SYMBOL);
}
template <class T>
cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
  return cudaGetSymbolSize(bytes, __HEDDLE_SYMBOL);
}

template <class T>
cudaError_t cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}
template <class T>
cudaError_t cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void*)kernel, preference);
}
template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T* kernel, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads,
                                                       shared_bytes);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* least_grid, int* block, T* kernel,
                                               size_t shared_bytes = 0, int limit = 0) {
  cudaDeviceProp device;
  cudaError_t error = cudaGetDeviceProperties(&device, 0);
  for (int threads = device.warpSize, best = 0;
       error == cudaSuccess && threads <= device.maxThreadsPerBlock; threads += device.warpSize) {
    if (best != 0 && limit != 0 && threads > limit) break;
    int blocks = 0;
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes);
    if (blocks * threads < best) continue;
    best = blocks * threads;
    *block = limit != 0 && limit < threads ? limit : threads;
    *least_grid = blocks * device.multiProcessorCount;
  }
  return error;
}

// The channels of a texel's type.
template <class T, class = void>
struct __heddle_channels {
  typedef T type;
  enum { count = 1 };
};
template <class T>
struct __heddle_channels<T, decltype(void(T::x))> {
  typedef decltype(T::x) type;
  enum { count = sizeof(T) / sizeof(type) };
};

template <class T>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef typename __heddle_channels<T>::type Channel;
  const int count = __heddle_channels<T>::count, bits = 8 * sizeof(Channel);
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
          !std::is_integral<Channel>::value ? cudaChannelFormatKindFloat
          : std::is_signed<Channel>::value  ? cudaChannelFormatKindSigned
                                            : cudaChannelFormatKindUnsigned};
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return {16, 0, 0, 0, cudaChannelFormatKindFloat};
}

#ifdef __CUDACC__
#define __HEDDLE_TEXTURE_TYPE __attribute__((device_builtin_texture_type))
#else
#define __HEDDLE_TEXTURE_TYPE
#endif

// On the device, clang makes one of these a texture object.
template <class T, int dimensions = 1, cudaTextureReadMode mode = cudaReadModeElementType>
struct __HEDDLE_TEXTURE_TYPE texture : textureReference {
#ifndef __CUDA_ARCH__
  texture(int normalizes = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
          cudaTextureAddressMode edges = cudaAddressModeClamp)
      : textureReference{
            normalizes, filter, {edges, edges, edges}, cudaCreateChannelDesc<T>(), mode} {}
#endif
};

inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference,
                                   const void* pointer, const cudaChannelFormatDesc& format,
                                   size_t bytes = UINT_MAX) {
  return cudaBindTexture(offset, &reference, pointer, &format, bytes);
}
inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference,
                                   const void* pointer, size_t bytes = UINT_MAX) {
  return cudaBindTexture(offset, reference, pointer, reference.channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference,
                                     const void* pointer, const cudaChannelFormatDesc& format,
                                     size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}
inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference,
                                     const void* pointer, size_t width, size_t height,
                                     size_t pitch) {
  return cudaBindTexture2D(offset, reference, pointer, reference.channelDesc, width, height, pitch);
}
inline cudaError_t cudaBindTextureToArray(const textureReference& reference,
                                          cudaArray_const_t array,
                                          const cudaChannelFormatDesc& format) {
  return cudaBindTextureToArray(&reference, array, &format);
}
inline cudaError_t cudaBindTextureToArray(const textureReference& reference,
                                          cudaArray_const_t array) {
  return cudaBindTextureToArray(&reference, array, nullptr);
}
inline cudaError_t cudaUnbindTexture(const textureReference& reference) {
  return cudaUnbindTexture(&reference);
}
