// How an image lies in its buffer. A kernel's image parameter is that buffer's address followed by
// one of these. firmware/builtins reads this file too, as OpenCL C.
#pragma once

#ifdef __cplusplus
namespace heddle {
#endif

// What a channel's bits mean.
enum ImageEncoding { image_unsigned, image_signed, image_float };  // NOLINT(performance-enum-size)

// A colour has the components red, green, blue and alpha, numbered from 0. A pixel stores one to
// four channels.
struct ImageLayout {
  unsigned size[3];   // In pixels. An array's length follows its images' own dimensions.
  unsigned pitch[3];  // Bytes to the next pixel in each of those.
  unsigned channel_bytes;
  unsigned encoding;
  unsigned channel_of;    // A byte for each component: its channel, or 4 if it has none.
  unsigned component_of;  // A byte for each channel.
  float largest;          // The integer that stands for 1.0,
  float step;             // and its reciprocal.
  unsigned order;         // OpenCL's names for the format, such as CL_RGBA and CL_UNORM_INT8.
  unsigned type;
};

#ifdef __cplusplus
}  // namespace heddle
#endif
