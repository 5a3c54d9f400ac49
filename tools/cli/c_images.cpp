#include "tools/cli/c_images.h"

#include <fmt/format.h>

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "host/driver/launch_plan.h"
#include "support/error.h"

namespace heddle {
namespace {

// HSAIL's names may have dots and dollar signs.
std::string identifier(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

// What heddle_driver.c fills a hidden parameter with, as its `enum kind` numbers them.
constexpr auto hidden_kinds = std::to_array<std::string_view>(
    {"__global_offset_0", "__global_offset_1", "__global_offset_2", "__group_size_0",
     "__group_size_1", "__group_size_2", "__grid_size_0", "__grid_size_1", "__grid_size_2",
     "__dimensions", "__atomic_locks", "__printf_buffer"});

size_t kind_for_driver(const Parameter& parameter) {
  using enum ParameterKind;
  if (parameter.name == "__device_queue")
    fail(Status::bad_input, "the C driver cannot run kernels that launch kernels");
  if (parameter.kind == hidden)
    return 4 + static_cast<size_t>(std::ranges::find(hidden_kinds, parameter.name) -
                                   hidden_kinds.begin());
  return parameter.kind == buffer             ? 1
         : parameter.kind == local            ? 2
         : parameter.kind == value_or_address ? 3
                                              : 0;
}

// As `enum interface` of heddle_driver.c reads it.
std::string interface_in_c(const Kernel& kernel, int lanes, int max_group) {
  constexpr int version = 1;
  std::string text = fmt::format("{}, {}, {}, {}, {}, {},\n", version, lanes, max_group,
                                 fmt::join(kernel.required_group_size, ", "), kernel.image().size(),
                                 kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) {
    text +=
        fmt::format("  {}, {}, {}, {}, /* {} */\n", kind_for_driver(parameter), parameter.offset,
                    parameter.size, std::bit_ceil(parameter.count * bytes_of(parameter.type)),
                    identifier(parameter.name));
  }
  return text;
}

std::string kernel_in_c(const Kernel& kernel, const Target& target) {
  constexpr size_t bytes_per_line = 16;
  const std::string prefix = "heddle_" + identifier(kernel.name);
  const int max_group = largest_group(target, target.lanes * target.warps,
                                      static_cast<int>(kernel.descriptor.registers));
  std::string text = fmt::format("\nenum {{\n  {0}_lanes = {1},\n  {0}_max_group = {2}", prefix,
                                 target.lanes, max_group);
  for (const Parameter& parameter : kernel.parameters) {
    text +=
        fmt::format(",\n  {}_offset_{} = {}", prefix, identifier(parameter.name), parameter.offset);
  }
  text += fmt::format("\n}};\n\nstatic const unsigned char {}_image[] = {{", prefix);
  const std::vector<uint8_t> image = kernel.image();
  for (size_t i = 0; i < image.size(); ++i) {
    text += fmt::format("{}{:#04x},", i % bytes_per_line == 0 ? "\n  " : " ", image[i]);
  }
  return text + fmt::format("\n}};\n\nstatic const unsigned long {}_interface[] = {{\n  {}}};\n",
                            prefix, interface_in_c(kernel, target.lanes, max_group));
}

}  // namespace

std::string c_images(const CodeObject& object) {
  if (!object.variables.bytes.empty()) {
    fail(Status::bad_input,
         "{} has global variables or tables of pointers, which a C header cannot carry; pass them "
         "in a buffer",
         object.hsail_name);
  }
  std::string text =
      fmt::format("/* Written by `heddle compile`, for one configuration: {} lanes, {} warps. */\n",
                  object.target.lanes, object.target.warps);
  for (const Kernel& kernel : object.kernels) text += kernel_in_c(kernel, object.target);
  return text;
}

}  // namespace heddle
