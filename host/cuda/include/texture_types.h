#pragma once

#include <driver_types.h>

enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned,
  cudaChannelFormatKindUnsigned,
  cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone
};
enum cudaTextureAddressMode {
  cudaAddressModeWrap,
  cudaAddressModeClamp,
  cudaAddressModeMirror,
  cudaAddressModeBorder
};
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaResourceType {
  cudaResourceTypeArray,
  cudaResourceTypeLinear = 2,
  cudaResourceTypePitch2D
};
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };

typedef unsigned long long cudaTextureObject_t;

struct cudaChannelFormatDesc {
  int x, y, z, w;  // Bits.
  enum cudaChannelFormatKind f;
};

struct textureReference {
  int normalized;
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureAddressMode addressMode[3];
  struct cudaChannelFormatDesc channelDesc;
  enum cudaTextureReadMode __read_mode;
};

struct cudaResourceDesc {
  enum cudaResourceType resType;
  union {
    struct {
      cudaArray_t array;
    } array;
    struct {
      void* devPtr;
      struct cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      struct cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
};

struct cudaTextureDesc {
  enum cudaTextureAddressMode addressMode[3];
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
};

// A texture object is the address of one of these in device memory.
struct __heddle_texture {
  unsigned texels;  // Their address.
  int size[3];
  unsigned pitch[3];  // The bytes from a texel to the next, in each dimension.
  unsigned channels, channel_bytes;
  enum cudaChannelFormatKind kind;
  struct cudaTextureDesc sampling;
};
