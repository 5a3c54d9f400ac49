#include "tools/cli/c_images.h"

#include <fmt/format.h>

#include <algorithm>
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

std::string kernel_in_c(const Kernel& kernel, const Target& target) {
  constexpr size_t bytes_per_line = 16;
  const std::string prefix = "heddle_" + identifier(kernel.name);
  std::string text =
      fmt::format("\nenum {{\n  {0}_lanes = {1},\n  {0}_max_group = {2}", prefix, target.lanes,
                  largest_group(target, target.lanes * target.warps,
                                static_cast<int>(kernel.descriptor.registers)));
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.name == "__atomic_locks") {
      fail(Status::bad_input,
           "kernel {} has 64-bit atomics in global memory, whose locks a C header cannot carry; "
           "use 32 bits",
           kernel.name);
    }
    text +=
        fmt::format(",\n  {}_offset_{} = {}", prefix, identifier(parameter.name), parameter.offset);
  }
  text += fmt::format("\n}};\n\nstatic const unsigned char {}_image[] = {{", prefix);
  const std::vector<uint8_t> image = kernel.image();
  for (size_t i = 0; i < image.size(); ++i) {
    text += fmt::format("{}{:#04x},", i % bytes_per_line == 0 ? "\n  " : " ", image[i]);
  }
  return text + "\n};\n";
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
