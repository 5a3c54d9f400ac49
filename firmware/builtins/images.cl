// Images and samplers, by the formulas of OpenCL 1.2's section 8. All lanes use one image and one
// sampler, so the branches on those never diverge.
#include "builtins.h"
#include "isa/image_layout.h"

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

// An image is the address of these two kernel arguments, and a sampler is its own flags.
typedef global const struct {
  global uchar* pixels;
  struct ImageLayout layout;
}* Image;
#define IMAGE(image) __builtin_astype(image, Image)
#define FLAGS(sampler) ((uint)__builtin_astype(sampler, constant void*))

constant void* sampler_of(int flags) __asm__("__translate_sampler_initializer");
constant void* sampler_of(int flags) { return (constant void*)flags; }

#define ADDRESSING(flags) ((flags) & 0xE)
#define BYTES(word) convert_uint4(as_uchar4(word))

static int3 size_of(Image image) { return as_int3(vload3(0, image->layout.size)); }

static global uchar* pixel_at(Image image, int3 place) {
  const uint3 bytes = as_uint3(place) * vload3(0, image->layout.pitch);
  return image->pixels + (bytes.x + bytes.y + bytes.z);
}

// The channels' bits, as red, green, blue and alpha. Outside the image they are 0.
static uint4 fetch(Image image, int3 place) {
  const int3 inside = clamp(place, 0, size_of(image) - 1);
  global const uchar* pixel = pixel_at(image, inside);
  const uint4 channels = BYTES(image->layout.channel_of);
  const uint4 i = channels & 3;
  const uint bytes = image->layout.channel_bytes;
#define GATHER(type)                                                          \
  (uint4)(((global const type*)pixel)[i.x], ((global const type*)pixel)[i.y], \
          ((global const type*)pixel)[i.z], ((global const type*)pixel)[i.w])
  const uint4 bits = bytes == 1 ? GATHER(uchar) : bytes == 2 ? GATHER(ushort) : GATHER(uint);
  return all(inside == place) ? select(bits, 0, channels == 4) : 0;
}

static bool lacks_alpha(Image image) { return image->layout.channel_of >> 24 == 4; }

static uint4 colour_ui(Image image, uint4 bits) { return (uint4)(bits.xyz, lacks_alpha(image) ? 1 : bits.w); }

static int4 colour_i(Image image, uint4 bits) {
  const int spare = 32 - 8 * image->layout.channel_bytes;
  return as_int4(colour_ui(image, bits)) << spare >> spare;
}

static float4 colour_f(Image image, uint4 bits) {
  float4 colour = as_float4(bits);
  if (image->layout.encoding != image_float) {
    const int4 whole = image->layout.encoding == image_signed ? colour_i(image, bits) : as_int4(bits);
    colour = fmax(convert_float4(whole) * image->layout.step, -1.0f);
  } else if (image->layout.channel_bytes == 2) {
    colour = convert_float4(as_half4(convert_ushort4(bits)));
  }
  return (float4)(colour.xyz, lacks_alpha(image) ? 1 : colour.w);
}

static void put(Image image, int3 place, uint4 bits) {
  // Writing outside is undefined, and so does nothing.
  if (any(as_uint3(place) >= as_uint3(size_of(image)))) return;
  global uchar* pixel = pixel_at(image, place);
  const uint bytes = image->layout.channel_bytes;
  uint components = image->layout.component_of;
  _Pragma("nounroll") for (uint at = 0; at < image->layout.pitch[0]; at += bytes, components >>= 8) {
    const uint2 pair = components & 2 ? bits.hi : bits.lo;
    const uint channel = components & 1 ? pair.y : pair.x;
    if (bytes == 1) {
      pixel[at] = channel;
    } else if (bytes == 2) {
      *(global ushort*)(pixel + at) = channel;
    } else {
      *(global uint*)(pixel + at) = channel;
    }
  }
}

static uint4 bits_ui(Image image, uint4 colour) {
  return min(colour, UINT_MAX >> (32 - 8 * image->layout.channel_bytes));
}

static uint4 bits_i(Image image, int4 colour) {
  const int most = INT_MAX >> (32 - 8 * image->layout.channel_bytes);
  return as_uint4(clamp(colour, -most - 1, most));
}

static uint4 bits_f(Image image, float4 colour) {
  if (image->layout.encoding == image_float) {
    return image->layout.channel_bytes == 2 ? convert_uint4(as_ushort4(convert_half4(colour))) : as_uint4(colour);
  }
  const int4 whole = convert_int4_sat_rte(colour * image->layout.largest);
  return image->layout.encoding == image_signed ? bits_i(image, whole) : bits_ui(image, as_uint4(max(whole, 0)));
}

// A coordinate, counted in pixels.
static float in_pixels(uint flags, float s, int size) {
  if (ADDRESSING(flags) == CLK_ADDRESS_REPEAT) s -= floor(s);
  if (ADDRESSING(flags) == CLK_ADDRESS_MIRRORED_REPEAT) s = fabs(s - 2 * rint(0.5f * s));
  return flags & CLK_NORMALIZED_COORDS_TRUE ? s * size : s;
}

// Only CLK_ADDRESS_CLAMP lets an index stay outside, where the border's colour is.
static int addressed(uint flags, int i, int size) {
  if (ADDRESSING(flags) == CLK_ADDRESS_REPEAT) i += i < 0 ? size : i >= size ? -size : 0;
  return ADDRESSING(flags) == CLK_ADDRESS_CLAMP ? i : clamp(i, 0, size - 1);
}

// The first `dimensions` coordinates are sampled. The next, if the image has it, chooses a layer.
#define EACH_DIMENSION _Pragma("unroll") for (int d = 0; d < 3; ++d)

static OVERLOAD int3 nearest(Image image, uint flags, int dimensions, int3 place) {
  const int3 size = size_of(image);
  EACH_DIMENSION place[d] = addressed(d < dimensions ? flags : 0, place[d], size[d]);
  return place;
}

static OVERLOAD int3 nearest(Image image, uint flags, int dimensions, float3 s) {
  int3 place;
  EACH_DIMENSION {
    place[d] = d < dimensions ? convert_int_sat_rtn(in_pixels(flags, s[d], size_of(image)[d]))
                              : convert_int_sat_rte(s[d]);
  }
  return nearest(image, flags, dimensions, place);
}

static OVERLOAD float4 sample(Image image, uint flags, int dimensions, int3 place) {
  return colour_f(image, fetch(image, nearest(image, flags, dimensions, place)));
}

static OVERLOAD float4 sample(Image image, uint flags, int dimensions, float3 s) {
  if ((flags & CLK_FILTER_LINEAR) == 0) {
    return colour_f(image, fetch(image, nearest(image, flags, dimensions, s)));
  }
  int3 first = convert_int3_sat_rte(s);
  float3 share = 0;
  EACH_DIMENSION if (d < dimensions) {
    const float u = in_pixels(flags, s[d], size_of(image)[d]) - 0.5f;
    first[d] = min(convert_int_sat_rtn(u), INT_MAX - 1);
    share[d] = u - floor(u);
  }
  float4 sum = 0;
  _Pragma("nounroll") for (int corner = 0; corner < 1 << dimensions; ++corner) {
    int3 place = first;
    float weight = 1;
    EACH_DIMENSION if (d < dimensions) {
      place[d] += corner >> d & 1;
      weight *= corner >> d & 1 ? share[d] : 1 - share[d];
    }
    sum += weight * sample(image, flags, dimensions, place);
  }
  return sum;
}

#define PLACE_(type, c) (type##3)(c, 0, 0)
#define PLACE_2(type, c) (type##3)(c, 0)
#define PLACE_4(type, c) (c).xyz

#define READ_AT(kind, dimensions, type, n)                                                        \
  OVERLOAD float4 read_imagef(read_only kind image, sampler_t s, type##n c) {                     \
    return sample(IMAGE(image), FLAGS(s), dimensions, PLACE_##n(type, c));                        \
  }                                                                                               \
  OVERLOAD half4 read_imageh(read_only kind image, sampler_t s, type##n c) {                      \
    return convert_half4(read_imagef(image, s, c));                                               \
  }                                                                                               \
  READ_INTEGERS(kind, dimensions, type, n, int4, i) READ_INTEGERS(kind, dimensions, type, n, uint4, ui)
#define READ_INTEGERS(kind, dimensions, type, n, colour, letter)                                  \
  OVERLOAD colour read_image##letter(read_only kind image, sampler_t s, type##n c) {              \
    const int3 place = nearest(IMAGE(image), FLAGS(s), dimensions, PLACE_##n(type, c));           \
    return colour_##letter(IMAGE(image), fetch(IMAGE(image), place));                             \
  }

#define PLAIN(kind, n, colour, letter)                                                            \
  OVERLOAD colour read_image##letter(read_only kind image, int##n c) {                            \
    return colour_##letter(IMAGE(image), fetch(IMAGE(image), nearest(IMAGE(image), 0, 0, PLACE_##n(int, c)))); \
  }                                                                                               \
  OVERLOAD void write_image##letter(write_only kind image, int##n c, colour value) {              \
    put(IMAGE(image), PLACE_##n(int, c), bits_##letter(IMAGE(image), value));                     \
  }

#define QUERY(kind, result, name, value)                                                    \
  OVERLOAD result get_image_##name(read_only kind given) { const Image image = IMAGE(given); return value; } \
  OVERLOAD result get_image_##name(write_only kind given) { const Image image = IMAGE(given); return value; }

#define UNSAMPLED(kind, n)                                                                        \
  PLAIN(kind, n, float4, f) PLAIN(kind, n, int4, i) PLAIN(kind, n, uint4, ui)                     \
  OVERLOAD half4 read_imageh(read_only kind image, int##n c) { return convert_half4(read_imagef(image, c)); } \
  OVERLOAD void write_imageh(write_only kind image, int##n c, half4 value) {                      \
    write_imagef(image, c, convert_float4(value));                                                \
  }                                                                                               \
  QUERY(kind, int, width, size_of(image).x)                                                       \
  QUERY(kind, int, channel_order, image->layout.order)                                            \
  QUERY(kind, int, channel_data_type, image->layout.type)
#define SAMPLED(kind, dimensions, n) \
  UNSAMPLED(kind, n) READ_AT(kind, dimensions, int, n) READ_AT(kind, dimensions, float, n)

UNSAMPLED(image1d_buffer_t, )
SAMPLED(image1d_t, 1, )
SAMPLED(image1d_array_t, 1, 2)
SAMPLED(image2d_t, 2, 2)
SAMPLED(image2d_array_t, 2, 4)
SAMPLED(image3d_t, 3, 4)

QUERY(image1d_array_t, size_t, array_size, size_of(image).y)
QUERY(image2d_t, int, height, size_of(image).y)
QUERY(image2d_t, int2, dim, size_of(image).xy)
QUERY(image2d_array_t, int, height, size_of(image).y)
QUERY(image2d_array_t, int2, dim, size_of(image).xy)
QUERY(image2d_array_t, size_t, array_size, size_of(image).z)
QUERY(image3d_t, int, height, size_of(image).y)
QUERY(image3d_t, int, depth, size_of(image).z)
QUERY(image3d_t, int4, dim, (int4)(size_of(image), 0))
