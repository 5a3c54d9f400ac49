// The platform, its one device, and contexts.
#pragma once

#include "host/opencl/api.h"

namespace heddle {
class Client;
}

namespace heddle::icd {

inline constexpr size_t buffer_alignment = 128;  // That of long16, OpenCL's largest type.

// The least that OpenCL 1.2 allows, but for the last, which a float coordinate can still name.
inline constexpr size_t max_image_side = 8192;
inline constexpr size_t max_image_layers = 2048;  // Also each side of a 3D image.
inline constexpr size_t max_image_buffer_pixels = size_t{1} << 24;

struct ClPlatform : Handled<cl_platform_id, CL_INVALID_PLATFORM> {};
struct ClDevice : Handled<cl_device_id, CL_INVALID_DEVICE> {};

struct ClContext : Handled<cl_context, CL_INVALID_CONTEXT> {
  using Listener = void (*)(const char* reason, const void*, size_t, void* data);

  // Passes a reason for an error to the program's listener.
  void notify(const std::string& reason) const;
  // For errors that a sound program may meet, and that many would not notice: prints the reason,
  // notifies, and throws.
  [[noreturn]] void refuse(cl_int code, const std::string& reason) const;

  std::vector<cl_context_properties> properties;
  uint32_t device_queue_bytes = 0;  // Of its default queue on the device, if it has made one.
  Listener listener = nullptr;
  void* listener_data = nullptr;
};

cl_platform_id the_platform();
cl_device_id the_device();
Client& core();

// Checks a list of devices, of which only the_device() exists.
void check_devices(cl_uint count, const cl_device_id* devices);

size_t max_buffer_bytes();
size_t max_group_items();

}  // namespace heddle::icd
