// What the device says about itself.
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/claims.h"
#include "host/driver/device_queue.h"
#include "host/driver/launch_plan.h"
#include "host/opencl/platform.h"
#include "host/service/client.h"

namespace heddle::icd {
namespace {

std::optional<std::string> text_of(cl_device_info name, const Target& target) {
  switch (name) {
    case CL_DEVICE_NAME:
      return fmt::format("Heddle ({} lanes, {} warps)", target.lanes, target.warps);
    case CL_DEVICE_VENDOR:
      return "Heddle";
    case CL_DRIVER_VERSION:
      return HEDDLE_VERSION;
    case CL_DEVICE_PROFILE:
      return "FULL_PROFILE";
    case CL_DEVICE_VERSION:
      return "OpenCL 1.2 Heddle";
    case CL_DEVICE_OPENCL_C_VERSION:
      return "OpenCL C 1.2 Heddle";
    case CL_DEVICE_EXTENSIONS:
      return fmt::format("cl_khr_icd {}", fmt::join(opencl_claims(target).extensions, " "));
    case CL_DEVICE_BUILT_IN_KERNELS:
      return "";
    default:
      return std::nullopt;
  }
}

// cl_uint, cl_bool and the enumerations.
std::optional<cl_uint> word_of(cl_device_info name, const CoreFacts& facts) {
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return facts.cores;
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
      return facts.target.device_queue ? 1 : 0;
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
      return 0;
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
      return usual_device_queue_bytes(facts.memory_bytes);
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
      return std::min(most_device_queue_bytes, facts.memory_bytes / 2);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return 3;
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return facts.clock_hz / 1'000'000;
    case CL_DEVICE_ADDRESS_BITS:
      return 32;
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return 8 * buffer_alignment;
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
      return buffer_alignment;
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return CL_READ_WRITE_CACHE;
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
      return facts.line_bytes;
    case CL_DEVICE_MAX_CONSTANT_ARGS:
      return 1024;
    case CL_DEVICE_IMAGE_SUPPORT:
      return opencl_claims(facts.target).images ? CL_TRUE : CL_FALSE;
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS:
      return opencl_claims(facts.target).images ? 128 : 0;
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return CL_LOCAL;
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
      return opencl_claims(facts.target).floats ? 1 : 0;
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return opencl_claims(facts.target).doubles ? 1 : 0;
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_REFERENCE_COUNT:
      return 1;
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return 0;
    default:
      return std::nullopt;
  }
}

// cl_ulong and the bit fields.
std::optional<cl_ulong> long_of(cl_device_info name, const CoreFacts& facts) {
  constexpr cl_ulong ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
  const OpenclClaims claims = opencl_claims(facts.target);
  switch (name) {
    case CL_DEVICE_TYPE:
      return CL_DEVICE_TYPE_GPU;
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return facts.memory_bytes;
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return max_buffer_bytes();
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return facts.cache_bytes;
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return facts.target.group_memory_bytes;
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return claims.floats ? ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : 0;
    case CL_DEVICE_HALF_FP_CONFIG:
      return claims.floats ? ieee : 0;
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      // OpenCL 1.2 requires the directed roundings, which only conversions can ask for.
      return claims.doubles ? ieee | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF : 0;
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return CL_EXEC_KERNEL;
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_QUEUE_PROPERTIES:
      return CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
      return 0;
    default:
      return std::nullopt;
  }
}

std::optional<size_t> size_of(cl_device_info name, const CoreFacts& facts) {
  const bool images = opencl_claims(facts.target).images;
  switch (name) {
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return max_group_items();
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return 4096;
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return divide_up(1'000'000'000U, facts.clock_hz);
    case CL_DEVICE_PRINTF_BUFFER_SIZE:
      return printf_capacity(facts.memory_bytes);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
      return images ? max_image_side : 0;
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
      return images ? max_image_layers : 0;
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return images ? max_image_buffer_pixels : 0;
    default:
      return std::nullopt;
  }
}

Info device_info(const Ref<ClDevice>& /*device*/, cl_device_info name) {
  const CoreFacts& facts = core().facts();
  if (const auto text = text_of(name, facts.target)) return Info::text(*text);
  if (const auto word = word_of(name, facts)) return Info::of<cl_uint>(*word);
  if (const auto number = long_of(name, facts)) return Info::of<cl_ulong>(*number);
  if (const auto size = size_of(name, facts)) return Info::of<size_t>(*size);
  switch (name) {
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return Info::list(std::vector<size_t>(3, max_group_items()));
    case CL_DEVICE_PLATFORM:
      return Info::of<cl_platform_id>(the_platform());
    case CL_DEVICE_PARENT_DEVICE:
      return Info::of<cl_device_id>(nullptr);
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_TYPE:
      return Info::of<cl_device_partition_property>(0);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

// Only sub-devices count their references.
void keep_device(const Ref<ClDevice>& /*device*/) {}

}  // namespace

Client& core() {
  static Client& one = *new Client;
  return one;
}

// The rest is for code, private memory and the gaps between buffers.
size_t max_buffer_bytes() { return size_t{core().facts().memory_bytes} / 4 * 3; }

size_t max_group_items() {
  // Programs take the limit for a power of two, which fermi's 1536 is not.
  constexpr int most = 1024;
  return static_cast<size_t>(largest_group(core().facts().target, most, min_register_budget));
}

void add_device(cl_icd_dispatch& table) {
  table.clGetDeviceInfo = entry<device_info>;
  table.clRetainDevice = table.clReleaseDevice = entry<keep_device>;
  table.clRetainDeviceEXT = table.clReleaseDeviceEXT = entry<keep_device>;
}

}  // namespace heddle::icd
