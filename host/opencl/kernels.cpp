// Kernels, their arguments and their launches.
#include <fmt/ranges.h>

#include <algorithm>

#include "host/driver/images.h"
#include "host/driver/launch_plan.h"
#include "host/opencl/buffers.h"
#include "host/opencl/events.h"
#include "host/opencl/programs.h"
#include "host/opencl/samplers.h"
#include "host/service/client.h"

namespace heddle::icd {
namespace {

using Sizes = std::vector<uint32_t>;

struct Slot {
  const Parameter* parameter;
  std::optional<Argument> argument{};
  ValueArgument layout{};            // Of an image.
  std::weak_ptr<ClBuffer> buffer{};  // OpenCL says that an argument does not retain it.
};

struct ClKernel : Handled<cl_kernel, CL_INVALID_KERNEL> {
  ClKernel(Ref<ClProgram> owner, const Kernel& its_code)
      : program(std::move(owner)), code(its_code) {
    for (const Parameter& parameter : code.parameters) {
      const bool is_layout = &parameter != code.parameters.data() && is_image(*(&parameter - 1));
      if (parameter.kind != ParameterKind::hidden && !is_layout) slots.push_back({&parameter});
    }
    ++program->kernels;
  }
  ~ClKernel() override { --program->kernels; }

  template <typename... Args>
  [[noreturn]] void refuse(cl_int error, fmt::format_string<Args...> format, Args&&... args) const {
    program->context->refuse(error, fmt::format("kernel {}: {}", code.name,
                                                fmt::format(format, std::forward<Args>(args)...)));
  }

  Ref<ClProgram> program;
  const Kernel& code;
  std::vector<Slot> slots;
};

Ref<ClKernel> create_kernel(const Ref<ClProgram>& program, const char* name) {
  const std::span<const Kernel> kernels = program->code();
  require(name != nullptr, CL_INVALID_VALUE);
  const auto found = std::ranges::find(kernels, name, &Kernel::name);
  if (found == kernels.end()) {
    program->context->refuse(CL_INVALID_KERNEL_NAME,
                             fmt::format("the program has no kernel '{}'", name));
  }
  return std::make_shared<ClKernel>(program, *found);
}

void create_kernels(const Ref<ClProgram>& program, cl_uint room, cl_kernel* handles,
                    cl_uint* count) {
  const std::span<const Kernel> kernels = program->code();
  if (handles != nullptr) {
    require(room >= kernels.size(), CL_INVALID_VALUE);
    for (const Kernel& kernel : kernels) {
      *handles++ = std::make_shared<ClKernel>(program, kernel)->hand_out();
    }
  }
  set_if_asked(count, static_cast<cl_uint>(kernels.size()));
}

// A cl_mem or a cl_sampler.
void* handle_at(const void* value) {
  void* handle = nullptr;
  if (value != nullptr) std::memcpy(static_cast<void*>(&handle), value, sizeof handle);
  return handle;
}

// Plain HSAIL does not say which numbers are addresses, so there the argument decides.
ParameterKind kind_of(const Parameter& parameter, size_t size, const void* value) {
  if (parameter.kind != ParameterKind::value_or_address) return parameter.kind;
  if (value == nullptr) return ParameterKind::local;
  const bool is_buffer =
      size == sizeof(cl_mem) && (parameter.size != size || Object::of(handle_at(value)));
  return is_buffer ? ParameterKind::buffer : ParameterKind::value;
}

void set_argument(const Ref<ClKernel>& kernel, cl_uint index, size_t size, const void* value) {
  if (index >= kernel->slots.size()) {
    kernel->refuse(CL_INVALID_ARG_INDEX, "there is no argument {}", index);
  }
  Slot& slot = kernel->slots[index];
  const Parameter& parameter = *slot.parameter;
  const auto expect = [&](bool condition, cl_int error, const std::string& wanted) {
    if (!condition) kernel->refuse(error, "'{}' takes {}", parameter.name, wanted);
  };
  const ParameterKind kind = kind_of(parameter, size, value);
  if (parameter.declaration.type == "sampler_t") {
    expect(size == sizeof(cl_sampler), CL_INVALID_ARG_SIZE, "a cl_sampler");
    const auto sampler = std::dynamic_pointer_cast<ClSampler>(Object::of(handle_at(value)));
    expect(sampler != nullptr, CL_INVALID_SAMPLER, "a sampler");
    slot.argument = heddle::value(sampler->flags());
  } else if (kind == ParameterKind::local) {
    expect(value == nullptr, CL_INVALID_ARG_VALUE, "a size of __local memory, and no value");
    expect(size > 0, CL_INVALID_ARG_SIZE, "at least one byte of __local memory");
    slot.argument = LocalArgument{static_cast<uint32_t>(std::min<size_t>(size, UINT32_MAX))};
  } else if (kind == ParameterKind::buffer) {
    expect(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE, "a cl_mem");
    const auto buffer = std::dynamic_pointer_cast<ClBuffer>(Object::of(handle_at(value)));
    expect(buffer ? buffer->context == kernel->program->context : handle_at(value) == nullptr,
           CL_INVALID_MEM_OBJECT, "a buffer of its own context");
    const ClImage* image = buffer && buffer->image ? &*buffer->image : nullptr;
    expect(is_image(parameter) == (image != nullptr), CL_INVALID_MEM_OBJECT,
           is_image(parameter) ? "an image" : "a buffer, not an image");
    if (image != nullptr) {
      const bool reads = parameter.declaration.qualifiers == "read_only";
      expect((buffer->flags & (reads ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) == 0,
             CL_INVALID_ARG_VALUE,
             reads ? "an image that kernels may read" : "an image that kernels may write");
      slot.layout = heddle::value(image->layout);
    }
    slot.buffer = buffer;
    slot.argument = buffer
                        ? Buffer{parameter.name,
                                 buffer->storage->address() + static_cast<uint32_t>(buffer->origin),
                                 static_cast<uint32_t>(buffer->size)}
                        : Buffer{};
  } else {
    expect(value != nullptr, CL_INVALID_ARG_VALUE, "a value");
    expect(size == parameter.size, CL_INVALID_ARG_SIZE,
           fmt::format("{} bytes, not {}", parameter.size, size));
    const auto* bytes = static_cast<const uint8_t*>(value);
    slot.argument = ValueArgument(bytes, bytes + size);
  }
}

Info kernel_info(const Ref<ClKernel>& kernel, cl_kernel_info name) {
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
      return Info::text(kernel->code.name);
    case CL_KERNEL_NUM_ARGS:
      return Info::of<cl_uint>(static_cast<cl_uint>(kernel->slots.size()));
    case CL_KERNEL_REFERENCE_COUNT:
      return Info::of<cl_uint>(kernel->references());
    case CL_KERNEL_CONTEXT:
      return Info::of<cl_context>(kernel->program->context->handle());
    case CL_KERNEL_PROGRAM:
      return Info::of<cl_program>(kernel->program->handle());
    case CL_KERNEL_ATTRIBUTES:
      return Info::text(kernel->code.attributes);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

Info argument_info(const Ref<ClKernel>& kernel, cl_uint index, cl_kernel_arg_info name) {
  require(index < kernel->slots.size(), CL_INVALID_ARG_INDEX);
  const Parameter& parameter = *kernel->slots[index].parameter;
  const SourceDeclaration& source = parameter.declaration;
  require(kernel->program->argument_info, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const auto if_qualified = [&](const char* word, cl_kernel_arg_type_qualifier bit) {
    return source.qualifiers.find(word) == std::string::npos ? 0 : bit;
  };
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return Info::of<cl_kernel_arg_address_qualifier>(
          source.address_space == "global"     ? CL_KERNEL_ARG_ADDRESS_GLOBAL
          : source.address_space == "constant" ? CL_KERNEL_ARG_ADDRESS_CONSTANT
          : source.address_space == "local"    ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                               : CL_KERNEL_ARG_ADDRESS_PRIVATE);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return Info::of<cl_kernel_arg_access_qualifier>(
          !is_image(parameter)               ? CL_KERNEL_ARG_ACCESS_NONE
          : source.qualifiers == "read_only" ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                                             : CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    case CL_KERNEL_ARG_TYPE_NAME:
      return Info::text(source.type);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return Info::of<cl_kernel_arg_type_qualifier>(
          if_qualified("const", CL_KERNEL_ARG_TYPE_CONST) |
          if_qualified("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) |
          if_qualified("volatile", CL_KERNEL_ARG_TYPE_VOLATILE));
    case CL_KERNEL_ARG_NAME:
      return Info::text(parameter.name);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

cl_ulong local_bytes(const ClKernel& kernel) {
  cl_ulong bytes = kernel.code.descriptor.group_bytes;
  for (const Slot& slot : kernel.slots) {
    const auto* local = slot.argument ? std::get_if<LocalArgument>(&*slot.argument) : nullptr;
    if (local != nullptr) bytes += local->bytes;
  }
  return bytes;
}

size_t lanes() { return static_cast<size_t>(core().facts().target.lanes); }

Info group_info(const Ref<ClKernel>& kernel, cl_device_id device, cl_kernel_work_group_info name) {
  if (device != nullptr) find<ClDevice>(device);
  const auto& required = kernel->code.required_group_size;
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return Info::of<size_t>(max_group_items());  // Any kernel fits, if need be by spilling.
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return Info::list<size_t>({required[0], required[1], required[2]});
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return Info::of<cl_ulong>(local_bytes(*kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return Info::of<size_t>(lanes());
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return Info::of<cl_ulong>(kernel->code.descriptor.private_bytes);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

Info sub_group_info(const Ref<ClKernel>& /*kernel*/, cl_device_id device,
                    cl_kernel_sub_group_info name, size_t input_bytes, const void* input) {
  if (device != nullptr) find<ClDevice>(device);
  const size_t dimensions = input_bytes / sizeof(size_t);
  require(
      input != nullptr && input_bytes % sizeof(size_t) == 0 && dimensions >= 1 && dimensions <= 3,
      CL_INVALID_VALUE);
  size_t items = 1;
  for (size_t d = 0; d < dimensions; ++d) items *= static_cast<const size_t*>(input)[d];
  if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE) {
    return Info::of<size_t>(std::min(items, lanes()));
  }
  require(name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, CL_INVALID_VALUE);
  return Info::of<size_t>(divide_up(items, lanes()));
}

void read_grid(const ClKernel& kernel, cl_uint dimensions, const size_t* offset, const size_t* grid,
               Launch& launch) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  require(grid != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
  for (cl_uint d = 0; d < dimensions; ++d) {
    if (grid[d] == 0 || grid[d] > UINT32_MAX) {
      kernel.refuse(CL_INVALID_GLOBAL_WORK_SIZE, "a global size of {} is not from 1 to {}", grid[d],
                    UINT32_MAX);
    }
    const size_t first = offset == nullptr ? 0 : offset[d];
    if (first > UINT32_MAX - grid[d]) {
      kernel.refuse(CL_INVALID_GLOBAL_OFFSET, "with an offset of {}, ids exceed 32 bits", first);
    }
    launch.grid.push_back(static_cast<uint32_t>(grid[d]));
    launch.offset.push_back(static_cast<uint32_t>(first));
  }
}

Sizes read_group(const ClKernel& kernel, const Sizes& grid, const size_t* sizes) {
  std::array<size_t, 3> group{1, 1, 1};
  if (sizes != nullptr) std::copy_n(sizes, grid.size(), group.begin());
  const auto& required = kernel.code.required_group_size;
  if (required[0] != 0 && (sizes == nullptr || !std::ranges::equal(group, required))) {
    kernel.refuse(CL_INVALID_WORK_GROUP_SIZE, "it requires a local size of {}",
                  fmt::format("{}", fmt::join(required, ",")));
  }
  if (sizes == nullptr) return {};

  const size_t most = max_group_items();
  const std::string text = fmt::format("{}", fmt::join(std::span(sizes, grid.size()), ","));
  const bool too_long = std::ranges::max(group) > most;
  if (too_long || group[0] * group[1] * group[2] > most) {
    kernel.refuse(too_long ? CL_INVALID_WORK_ITEM_SIZE : CL_INVALID_WORK_GROUP_SIZE,
                  "a local size of {} is over this core's limit of {} work-items; use less, or a "
                  "larger configuration",
                  text, most);
  }
  for (size_t d = 0; d < grid.size(); ++d) {
    if (group[d] != 0 && grid[d] % group[d] == 0) continue;
    kernel.refuse(CL_INVALID_WORK_GROUP_SIZE, "a local size of {} does not divide the global, {}",
                  text, fmt::format("{}", fmt::join(grid, ",")));
  }
  return {group.begin(), group.begin() + std::ssize(grid)};
}

// Returns the buffers, which must last until the launch has ended.
std::vector<Ref<ClBuffer>> read_arguments(const ClKernel& kernel, Launch& launch) {
  std::vector<Ref<ClBuffer>> buffers;
  for (const Slot& slot : kernel.slots) {
    const std::string& name = slot.parameter->name;
    if (!slot.argument) kernel.refuse(CL_INVALID_KERNEL_ARGS, "'{}' has not been set", name);
    const auto* buffer = std::get_if<Buffer>(&*slot.argument);
    if (buffer != nullptr && buffer->address != 0 && !buffers.emplace_back(slot.buffer.lock())) {
      kernel.refuse(CL_INVALID_KERNEL_ARGS, "the buffer of '{}' has been released", name);
    }
    launch.arguments.push_back(*slot.argument);
    if (!slot.layout.empty()) launch.arguments.emplace_back(slot.layout);
  }
  return buffers;
}

Command launch_grid(const Ref<ClQueue>& queue, const Ref<ClKernel>& kernel, cl_uint dimensions,
                    const size_t* offset, const size_t* grid, const size_t* group) {
  require(queue->context == kernel->program->context, CL_INVALID_CONTEXT);
  Launch launch{.kernel = kernel->code.name,
                .queue = queue->number,
                .device_queue_bytes = queue->context->device_queue_bytes};
  read_grid(*kernel, dimensions, offset, grid, launch);
  launch.group = read_group(*kernel, launch.grid, group);
  const std::vector<Ref<ClBuffer>> buffers = read_arguments(*kernel, launch);
  try {
    check_launch(kernel->code, launch, core().facts().target);
  } catch (const Error& error) {
    queue->context->refuse(CL_OUT_OF_RESOURCES, error.what());
  }
  const Ref<Executable> code = kernel->program->binary.executable;
  const bool overlaps = core().facts().queues > 1;
  const auto action = [=] {
    for (const Ref<ClBuffer>& buffer : buffers) buffer->storage->upload();
    const uint32_t program = code->loaded();
    return overlaps ? no_time : core().facts().nanoseconds(core().launch(program, launch));
  };
  Command command{queue, CL_COMMAND_NDRANGE_KERNEL, action};
  if (overlaps) command.submit = [=] { return core().submit(code->loaded(), launch); };
  return command;
}

Command launch_task(const Ref<ClQueue>& queue, const Ref<ClKernel>& kernel) {
  const size_t one = 1;
  Command command = launch_grid(queue, kernel, 1, nullptr, &one, &one);
  command.type = CL_COMMAND_TASK;
  return command;
}

}  // namespace

void add_kernels(cl_icd_dispatch& table) {
  table.clCreateKernel = entry<create_kernel>;
  table.clCreateKernelsInProgram = entry<create_kernels>;
  table.clRetainKernel = entry<retain<ClKernel>>;
  table.clReleaseKernel = entry<release<ClKernel>>;
  table.clSetKernelArg = entry<set_argument>;
  table.clGetKernelInfo = entry<kernel_info>;
  table.clGetKernelArgInfo = entry<argument_info>;
  table.clGetKernelWorkGroupInfo = entry<group_info>;
  table.clGetKernelSubGroupInfo = table.clGetKernelSubGroupInfoKHR = entry<sub_group_info>;
  table.clEnqueueNDRangeKernel = entry<launch_grid>;
  table.clEnqueueTask = entry<launch_task>;
}

}  // namespace heddle::icd
