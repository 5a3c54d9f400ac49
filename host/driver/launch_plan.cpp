#include "host/driver/launch_plan.h"

#include <algorithm>

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/printf_buffer.h"
#include "support/error.h"

namespace heddle {
namespace {

using Sizes = std::array<uint32_t, 3>;

Sizes padded(const std::vector<uint32_t>& sizes, std::string_view what) {
  if (sizes.empty() || sizes.size() > 3) {
    fail(Status::bad_input, "the {} has {} dimensions; it needs 1 to 3", what, sizes.size());
  }
  if (std::ranges::min(sizes) == 0) {
    fail(Status::bad_input, "the {} has a size of 0; each must be at least 1", what);
  }
  Sizes result{1, 1, 1};
  std::ranges::copy(sizes, result.begin());
  return result;
}

std::string text_of(const Sizes& sizes) {
  if (sizes[2] != 1) return fmt::format("{},{},{}", sizes[0], sizes[1], sizes[2]);
  return sizes[1] != 1 ? fmt::format("{},{}", sizes[0], sizes[1]) : fmt::format("{}", sizes[0]);
}

// It divides the grid, as the usual formula for a work-item's index assumes.
Sizes default_group(const Target& target, const Kernel& kernel, const Sizes& grid) {
  auto room = static_cast<uint32_t>(default_group_items(target, kernel));
  Sizes group{};
  for (size_t d = 0; d < 3; ++d) {
    group[d] = std::min(grid[d], room);
    while (grid[d] % group[d] != 0) --group[d];
    room /= group[d];
  }
  return group;
}

Sizes choose_group(const Target& target, const Kernel& kernel, const Launch& launch,
                   const Sizes& grid) {
  const Sizes& required = kernel.required_group_size;
  if (launch.group.empty())
    return required[0] != 0 ? required : default_group(target, kernel, grid);
  const Sizes group = padded(launch.group, "group");
  if (required[0] != 0 && group != required) {
    fail(Status::bad_input, "kernel {} requires a group of {}, not {}", kernel.name,
         text_of(required), text_of(group));
  }
  return group;
}

void check_group_fits(const Target& target, const Kernel& kernel, const Sizes& group) {
  const int capacity = target.lanes * target.warps;
  const double items = 1.0 * group[0] * group[1] * group[2];
  if (items > capacity) {
    fail(Status::bad_input,
         "a group of {} is too large: the core holds {} work-items ({} lanes × {} warps); use a "
         "smaller group, or raise core.warps",
         text_of(group), capacity, target.lanes, target.warps);
  }
  const int least = std::min(static_cast<int>(kernel.descriptor.registers), min_register_budget);
  if (target.register_budget(static_cast<int>(items)) < least) {
    fail(Status::bad_input,
         "a group of {} is too large: the core has registers for {} work-items of kernel {}; use a "
         "smaller group, or raise registers.count",
         text_of(group), largest_group(target, capacity, least), kernel.name);
  }
}

std::string_view wanted(const Parameter& parameter) {
  if (parameter.kind == ParameterKind::buffer) return "a buffer";
  if (parameter.kind == ParameterKind::local) return "a size of __local memory";
  return parameter.kind == ParameterKind::value_or_address ? "a value or a buffer" : "a value";
}

class ArgumentWriter {
 public:
  explicit ArgumentWriter(const Kernel& kernel)
      : kernel_(kernel),
        kernarg_(kernel.descriptor.kernarg_bytes),
        group_bytes_(kernel.descriptor.group_bytes) {}

  void set(const Parameter& parameter, const ValueArgument& bytes) {
    require(parameter,
            parameter.kind != ParameterKind::buffer && parameter.kind != ParameterKind::local);
    const bool unpadded = parameter.count == 3 && bytes.size() * 4 == size_t{parameter.size} * 3;
    if (bytes.size() != parameter.size && !unpadded) {
      fail(Status::bad_input, "parameter '{}' of kernel {} takes {} bytes, not {}", parameter.name,
           kernel_.name, parameter.size, bytes.size());
    }
    put(parameter, bytes);
  }

  void set(const Parameter& parameter, const Buffer& buffer) {
    require(parameter, parameter.kind == ParameterKind::buffer ||
                           parameter.kind == ParameterKind::value_or_address);
    put(parameter, value(buffer.address));
  }

  void set(const Parameter& parameter, const LocalArgument& local) {
    require(parameter, parameter.kind == ParameterKind::local ||
                           parameter.kind == ParameterKind::value_or_address);
    if (local.bytes == 0) {
      fail(Status::bad_input,
           "parameter '{}' of kernel {} needs at least one byte of __local memory", parameter.name,
           kernel_.name);
    }
    // The kernel may cast the pointer, and an array's size is a multiple of its elements'
    // alignment.
    const uint64_t by_size = uint64_t{1} << std::clamp(std::countr_zero(local.bytes), 2, 7);
    const uint64_t by_type = std::bit_ceil(uint64_t{parameter.count} * bytes_of(parameter.type));
    const uint64_t address = round_up(group_bytes_, std::max(by_size, by_type));
    put(parameter, value(static_cast<uint32_t>(address)));
    group_bytes_ = address + local.bytes;
  }

  void set_hidden(const Parameter& parameter, const HiddenArguments& hidden) {
    ValueArgument bytes = value(hidden_argument(parameter, hidden));
    bytes.resize(std::min<size_t>(bytes.size(), parameter.size));
    put(parameter, bytes);
  }

  KernelArguments finish(const Target& target) {
    if (group_bytes_ > static_cast<uint64_t>(target.group_memory_bytes)) {
      fail(Status::bad_input,
           "a group of kernel {} needs {} bytes of group (__local) memory, and the core has {}; "
           "use less, or raise group_memory.size",
           kernel_.name, group_bytes_, target.group_memory_bytes);
    }
    return {std::move(kernarg_), static_cast<uint32_t>(group_bytes_)};
  }

 private:
  void require(const Parameter& parameter, bool suitable) const {
    if (suitable) return;
    fail(Status::bad_input, "parameter '{}' of kernel {} takes {}", parameter.name, kernel_.name,
         wanted(parameter));
  }

  void put(const Parameter& parameter, const ValueArgument& bytes) {
    if (uint64_t{parameter.offset} + bytes.size() > kernarg_.size()) {
      fail(Status::bad_input, "parameter '{}' lies outside the kernarg segment of kernel {}",
           parameter.name, kernel_.name);
    }
    std::ranges::copy(bytes, kernarg_.begin() + parameter.offset);
  }

  const Kernel& kernel_;
  std::vector<uint8_t> kernarg_;
  uint64_t group_bytes_;
};

}  // namespace

int largest_group(const Target& target, int most, int registers) {
  int items = std::min(most, target.lanes * target.warps);
  while (items > 1 && target.register_budget(items) < registers) --items;
  return items;
}

int default_group_items(const Target& target, const Kernel& kernel) {
  // Many kernels assume a power of two, so a few spills are better than an odd size.
  constexpr uint32_t enough_registers = 32;
  const auto registers = static_cast<int>(std::min(kernel.descriptor.registers, enough_registers));
  return largest_group(target, 256, registers);
}

uint32_t printf_capacity(uint32_t memory_bytes) {
  return std::min(printf_buffer_bytes, memory_bytes / 8);
}

const Kernel& find_kernel(const CodeObject& object, const std::string& name) {
  if (object.kernels.empty()) fail(Status::bad_input, "{} has no kernel", object.hsail_name);
  if (name.empty() && object.host_kernels().size() == 1) return object.kernels[0];
  const auto unspaced = [](std::string text) {
    std::erase(text, ' ');
    return text;
  };
  std::string names;
  for (const Kernel& kernel : object.host_kernels()) {
    if (unspaced(kernel.name) == unspaced(name)) return kernel;
    names += (names.empty() ? "" : ", ") + kernel.name;
  }
  if (name.empty()) {
    fail(Status::bad_input, "{} has several kernels; choose one with --kernel: {}",
         object.hsail_name, names);
  }
  fail(Status::bad_input, "{} has no kernel '{}'; it has: {}", object.hsail_name, name, names);
}

void check_launch(const Kernel& kernel, const Launch& launch, const Target& target) {
  plan_grid(target, kernel, launch);
  plan_arguments(target, kernel, launch);
}

DispatchPacket plan_grid(const Target& target, const Kernel& kernel, const Launch& launch) {
  const Sizes grid = padded(launch.grid, "grid");
  const Sizes group = choose_group(target, kernel, launch, grid);
  check_group_fits(target, kernel, group);
  if (launch.offset.size() > launch.grid.size()) {
    fail(Status::bad_input, "the global offset has more dimensions than the grid");
  }
  for (size_t d = 0; d < launch.offset.size(); ++d) {
    if (launch.offset[d] > UINT32_MAX - (grid[d] - 1)) {
      fail(Status::bad_input, "with a global offset of {}, work-item ids would exceed 32 bits",
           launch.offset[d]);
    }
  }
  DispatchPacket packet{.setup = static_cast<uint16_t>(launch.grid.size()), .grid_size = grid};
  for (size_t d = 0; d < 3; ++d) packet.workgroup_size[d] = static_cast<uint16_t>(group[d]);
  return packet;
}

KernelArguments plan_arguments(const Target& target, const Kernel& kernel, const Launch& launch,
                               const HiddenArguments& hidden) {
  if (kernel.descriptor.private_bytes > max_private_bytes) {
    fail(Status::bad_input,
         "kernel {} needs {} bytes of private memory per work-item; the limit is {}", kernel.name,
         kernel.descriptor.private_bytes, max_private_bytes);
  }
  ArgumentWriter writer(kernel);
  size_t given = 0;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.kind == ParameterKind::hidden) {
      writer.set_hidden(parameter, hidden);
    } else if (given == launch.arguments.size()) {
      fail(Status::bad_input, "kernel {} has no argument for its parameter '{}'", kernel.name,
           parameter.name);
    } else {
      std::visit([&](const auto& argument) { writer.set(parameter, argument); },
                 launch.arguments[given++]);
    }
  }
  if (given != launch.arguments.size()) {
    fail(Status::bad_input, "kernel {} takes {} arguments, not {}", kernel.name, given,
         launch.arguments.size());
  }
  return writer.finish(target);
}

}  // namespace heddle
