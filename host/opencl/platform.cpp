#include "host/opencl/platform.h"

#include <algorithm>
#include <cstdio>

namespace heddle::icd {
namespace {

template <typename T>
typename T::Handle lasting_handle() {
  static const typename T::Handle handle = std::make_shared<T>()->hand_out();
  return handle;
}

void check_platform(cl_platform_id platform) {
  require(platform == nullptr || platform == the_platform(), CL_INVALID_PLATFORM);
}

// Answers clGetPlatformIDs or clGetDeviceIDs.
template <typename Handle>
void list_one(Handle handle, cl_uint room, Handle* handles, cl_uint* count) {
  require(handles != nullptr ? room > 0 : count != nullptr, CL_INVALID_VALUE);
  set_if_asked(handles, handle);
  set_if_asked(count, 1U);
}

void get_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  list_one(the_platform(), room, platforms, count);
}

Info platform_info(cl_platform_id platform, cl_platform_info name) {
  check_platform(platform);
  switch (name) {
    case CL_PLATFORM_PROFILE:
      return Info::text("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return Info::text("OpenCL 1.2 Heddle " HEDDLE_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
      return Info::text("Heddle");
    case CL_PLATFORM_EXTENSIONS:
      return Info::text("cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return Info::text("HEDDLE");
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

void* extension_function(const char* name) {
  const std::string_view wanted = name == nullptr ? "" : name;
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(entry<get_platforms>);
  // ocl-icd finds this one in the same way.
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(entry<platform_info>);
  if (wanted != "clGetKernelSubGroupInfoKHR") return nullptr;
  return reinterpret_cast<void*>(dispatch_table().clGetKernelSubGroupInfoKHR);
}

void* platform_extension_function(cl_platform_id platform, const char* name) {
  const Call call;
  return platform == the_platform() ? extension_function(name) : nullptr;
}

bool includes_gpu(cl_device_type type) {
  constexpr cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
  constexpr cl_device_type known =
      ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0),
          CL_INVALID_DEVICE_TYPE);
  return (type & ours) != 0;
}

void get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                 cl_uint* count) {
  check_platform(platform);
  require(devices != nullptr ? room > 0 : count != nullptr, CL_INVALID_VALUE);
  if (!includes_gpu(type)) {
    set_if_asked(count, 0U);
    throw Refusal{CL_DEVICE_NOT_FOUND};
  }
  list_one(the_device(), room, devices, count);
}

std::vector<cl_context_properties> read_properties(const cl_context_properties* list) {
  if (list == nullptr) return {};
  const cl_context_properties* end = list;
  for (; *end != 0; end += 2) {
    for (const cl_context_properties* earlier = list; earlier != end; earlier += 2) {
      require(*earlier != *end, CL_INVALID_PROPERTY);
    }
    if (*end == CL_CONTEXT_PLATFORM) {
      require(end[1] == reinterpret_cast<cl_context_properties>(the_platform()),
              CL_INVALID_PLATFORM);
    } else {
      require(*end == CL_CONTEXT_INTEROP_USER_SYNC && (end[1] == CL_FALSE || end[1] == CL_TRUE),
              CL_INVALID_PROPERTY);
    }
  }
  return {list, end + 1};
}

Ref<ClContext> new_context(const cl_context_properties* properties, ClContext::Listener listener,
                           void* data) {
  const auto context = std::make_shared<ClContext>();
  context->properties = read_properties(properties);
  require(listener != nullptr || data == nullptr, CL_INVALID_VALUE);
  context->listener = listener;
  context->listener_data = data;
  return context;
}

Ref<ClContext> create_context(const cl_context_properties* properties, cl_uint count,
                              const cl_device_id* devices, ClContext::Listener listener,
                              void* data) {
  Ref<ClContext> context = new_context(properties, listener, data);
  require(count > 0, CL_INVALID_VALUE);
  check_devices(count, devices);
  return context;
}

Ref<ClContext> create_context_from_type(const cl_context_properties* properties,
                                        cl_device_type type, ClContext::Listener listener,
                                        void* data) {
  Ref<ClContext> context = new_context(properties, listener, data);
  require(includes_gpu(type), CL_DEVICE_NOT_FOUND);
  return context;
}

Info context_info(const Ref<ClContext>& context, cl_context_info name) {
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return Info::of<cl_uint>(context->references());
    case CL_CONTEXT_NUM_DEVICES:
      return Info::of<cl_uint>(1);
    case CL_CONTEXT_DEVICES:
      return Info::of<cl_device_id>(the_device());
    case CL_CONTEXT_PROPERTIES:
      return Info::list(context->properties);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

// The compiler is a child process, so nothing of it stays loaded.
void unload_compiler() {}
void unload_platform_compiler(const Ref<ClPlatform>& /*platform*/) {}

}  // namespace

cl_platform_id the_platform() { return lasting_handle<ClPlatform>(); }
cl_device_id the_device() { return lasting_handle<ClDevice>(); }

void check_devices(cl_uint count, const cl_device_id* devices) {
  require((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; ++i) find<ClDevice>(devices[i]);
}

void ClContext::notify(const std::string& reason) const {
  if (listener == nullptr) return;
  Call::defer(
      [reason, call = listener, data = listener_data] { call(reason.c_str(), nullptr, 0, data); });
}

void ClContext::refuse(cl_int code, const std::string& reason) const {
  constexpr int most_printed = 10;
  static int printed = 0;
  if (printed < most_printed) {
    std::fprintf(stderr, "heddle: warning: OpenCL error %d: %s\n", code, reason.c_str());
    if (++printed == most_printed) std::fputs("heddle: more such warnings are not shown\n", stderr);
  }
  notify(reason);
  throw Refusal{code};
}

void add_platform(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = entry<get_platforms>;
  table.clGetPlatformInfo = entry<platform_info>;
  table.clGetExtensionFunctionAddress = extension_function;
  table.clGetExtensionFunctionAddressForPlatform = platform_extension_function;
  table.clGetDeviceIDs = entry<get_devices>;
  table.clCreateContext = entry<create_context>;
  table.clCreateContextFromType = entry<create_context_from_type>;
  table.clRetainContext = entry<retain<ClContext>>;
  table.clReleaseContext = entry<release<ClContext>>;
  table.clGetContextInfo = entry<context_info>;
  table.clUnloadCompiler = entry<unload_compiler>;
  table.clUnloadPlatformCompiler = entry<unload_platform_compiler>;
}

}  // namespace heddle::icd

// The library's only exported symbol. A loader finds the rest through it.
extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  return heddle::icd::extension_function(func_name);
}
