// From `--arg NAME=VALUE` to what a kernel receives. docs/reference/commands.md lists the forms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/code_object.h"
#include "tools/cli/arguments/elements.h"

namespace heddle {

struct BoundArgument {
  enum class Kind : uint8_t { value, buffer, local };

  std::string name;
  Kind kind = Kind::value;
  Array content{};  // A value's bytes, or what a buffer starts with.
  uint32_t local_bytes = 0;
  std::string warning{};
  std::string file{};                      // That it was read from, if any.
  std::optional<ScalarType> saved_type{};  // That file's, which may differ in its sign.
  bool is_raw = false;                     // That file was taken as it is.
};

// A buffer as the file that `path` asks for: .npy, a table or raw bytes.
std::string saved_bytes(const BoundArgument& buffer, const std::string& path);

// One for each parameter that is not hidden, in order. Buffers that together take more than
// `memory_bytes` are bad input.
std::vector<BoundArgument> bind_arguments(const Kernel& kernel,
                                          const std::vector<std::string>& assignments,
                                          uint64_t memory_bytes);

// The index of the buffer that `option`, such as "--print", names.
size_t find_buffer(const std::vector<BoundArgument>& arguments, std::string_view name,
                   std::string_view option);

// The two sides of NAME=VALUE.
std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     std::string_view option);

// X[,Y[,Z]]
std::vector<uint32_t> parse_sizes(std::string_view text, std::string_view option);

}  // namespace heddle
