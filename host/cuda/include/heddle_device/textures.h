// Reading textures. The core has no texture unit: this code addresses and filters texels in
// ordinary memory.
#pragma once

#include <heddle_device/math.h>
#include <heddle_overloads.h>

// No kernel changes a texture's description, or its texels.
#define __HEDDLE_CONSTANT const __attribute__((address_space(4)))
typedef __HEDDLE_CONSTANT __heddle_texture* __heddle_texture_pointer;

__HEDDLE_DEVICE __heddle_texture_pointer __heddle_texture_of(cudaTextureObject_t object) {
  return (__heddle_texture_pointer)(const __heddle_texture*)object;
}

template <class T>
__device__ T __heddle_read(unsigned address) {
  T value;
  __builtin_memcpy(&value, (const T*)(__HEDDLE_CONSTANT T*)(const T*)(size_t)address, sizeof value);
  return value;
}

// Fills a texel with `channel(0)`, `channel(1)` and so on.
template <class T, class Function>
__device__ T __heddle_each_channel(Function channel) {
  typename __heddle_channels<T>::type channels[__heddle_channels<T>::count];
#pragma unroll
  for (int i = 0; i < __heddle_channels<T>::count; ++i) channels[i] = channel(i);
  return __builtin_bit_cast(T, channels);
}

template <class T>
__device__ typename __heddle_channels<T>::type __heddle_channel(const T& texel, int i) {
  return ((const typename __heddle_channels<T>::type*)&texel)[i];
}

// A channel that is stored in another form than it is read in.
template <class Channel>
__device__ Channel __heddle_convert(__heddle_texture_pointer t, unsigned address) {
  const int spare = 32 - 8 * t->channel_bytes;
  const unsigned bits = (spare == 24   ? __heddle_read<unsigned char>(address)
                         : spare == 16 ? __heddle_read<unsigned short>(address)
                                       : __heddle_read<unsigned>(address))
                        << spare;
  if (t->kind == cudaChannelFormatKindFloat) {
    return spare == 0 ? __builtin_bit_cast(float, bits)
                      : (float)__builtin_bit_cast(_Float16, (short)(bits >> 16));
  }
  const bool is_signed = t->kind == cudaChannelFormatKindSigned;
  const int number = is_signed ? (int)bits >> spare : bits >> spare;
  if (std::is_integral<Channel>::value) return number;
  return fmaxf(number / float(~0U >> spare >> is_signed), -1);
}

template <class T>
__device__ T __heddle_texel(__heddle_texture_pointer t, unsigned offset) {
  typedef typename __heddle_channels<T>::type Channel;
  const unsigned address = t->texels + offset;
  if (t->pitch[0] == sizeof(T) && t->channel_bytes == sizeof(Channel))
    return __heddle_read<T>(address);
  return __heddle_each_channel<T>([=](unsigned i) {
    return i < t->channels ? __heddle_convert<Channel>(t, address + i * t->channel_bytes) : 0;
  });
}

template <class T, int dimensions>
__device__ T __heddle_texel_at(__heddle_texture_pointer t, const int* place) {
  unsigned offset = 0;
  bool is_border = false;
#pragma unroll
  for (int d = 0; d < dimensions; ++d) {
    const int size = t->size[d], mode = t->sampling.addressMode[d];
    int at = place[d];
    // The coordinate has been brought into range, so only a filter's neighbour can be outside.
    if (mode == cudaAddressModeWrap) at += at < 0 ? size : at >= size ? -size : 0;
    is_border |= mode == cudaAddressModeBorder && (unsigned)at >= (unsigned)size;
    offset += min(max(at, 0), size - 1) * t->pitch[d];
  }
  if (is_border) return __heddle_each_channel<T>([=](int i) { return t->sampling.borderColor[i]; });
  return __heddle_texel<T>(t, offset);
}

template <class T, int dimensions>
__device__ T __heddle_sample(cudaTextureObject_t object, const float (&coordinates)[dimensions]) {
  const __heddle_texture_pointer t = __heddle_texture_of(object);
  const bool filters = !std::is_integral<typename __heddle_channels<T>::type>::value &&
                       t->sampling.filterMode == cudaFilterModeLinear;
  int first[dimensions];
  float beyond[dimensions];
#pragma unroll
  for (int d = 0; d < dimensions; ++d) {
    float x = coordinates[d];
    if (t->sampling.normalizedCoords) {
      if (t->sampling.addressMode[d] == cudaAddressModeWrap) x -= floorf(x);
      if (t->sampling.addressMode[d] == cudaAddressModeMirror) x = fabsf(x - 2 * rintf(x / 2));
      x *= t->size[d];
    }
    x = fminf(x, t->size[d] + 1) - (filters ? 0.5f : 0);
    first[d] = (int)floorf(x);
    beyond[d] = rintf((x - floorf(x)) * 256) / 256;  // CUDA's weights have 8 bits.
  }
  if (!filters) return __heddle_texel_at<T, dimensions>(t, first);
  T sum{};
#pragma nounroll
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    int place[dimensions];
    float weight = 1;
#pragma unroll
    for (int d = 0; d < dimensions; ++d) {
      place[d] = first[d] + (corner >> d & 1);
      weight *= corner >> d & 1 ? beyond[d] : 1 - beyond[d];
    }
    const T texel = __heddle_texel_at<T, dimensions>(t, place);
    sum = __heddle_each_channel<T>(
        [&](int i) { return __heddle_channel(sum, i) + weight * __heddle_channel(texel, i); });
  }
  return sum;
}

template <class T>
__device__ T tex1Dfetch(cudaTextureObject_t object, int x) {
  const __heddle_texture_pointer t = __heddle_texture_of(object);
  return (unsigned)x < (unsigned)t->size[0] ? __heddle_texel<T>(t, x * t->pitch[0]) : T{};
}
template <class T>
__device__ T tex1D(cudaTextureObject_t object, float x) {
  return __heddle_sample<T, 1>(object, {x});
}
template <class T>
__device__ T tex2D(cudaTextureObject_t object, float x, float y) {
  return __heddle_sample<T, 2>(object, {x, y});
}
template <class T>
__device__ T tex3D(cudaTextureObject_t object, float x, float y, float z) {
  return __heddle_sample<T, 3>(object, {x, y, z});
}

// What reading a texture reference gives.
template <class T, cudaTextureReadMode mode, int count = __heddle_channels<T>::count>
using __heddle_texel_type = typename std::conditional<
    mode == cudaReadModeElementType, T,
    typename std::conditional<count == 1, float,
                              typename std::conditional<count == 2, float2, float4>::type>::type>::
    type;

#define __HEDDLE_BY_REFERENCE(name)                                                            \
  template <class T, int dimensions, cudaTextureReadMode mode, class... Coordinates>           \
  __device__ __heddle_texel_type<T, mode> name(texture<T, dimensions, mode> reference,         \
                                               Coordinates... at) {                            \
    return name<__heddle_texel_type<T, mode>>(*(const cudaTextureObject_t*)&reference, at...); \
  }
__HEDDLE_BY_REFERENCE(tex1Dfetch)
__HEDDLE_BY_REFERENCE(tex1D)
__HEDDLE_BY_REFERENCE(tex2D)
__HEDDLE_BY_REFERENCE(tex3D)
