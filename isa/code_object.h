// A compiled program: what `heddle compile` stores and the driver loads.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/dispatch.h"
#include "isa/target.h"

namespace heddle {

enum class ScalarType : uint8_t { u8, u16, u32, u64, i8, i16, i32, i64, f32, f16, f64 };
inline constexpr auto scalar_type_names = std::to_array<std::string_view>(
    {"u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f16", "f64"});

constexpr uint32_t bytes_of(ScalarType type) {
  constexpr std::array<uint32_t, 11> bytes{1, 2, 4, 8, 1, 2, 4, 8, 4, 2, 8};
  return bytes.at(static_cast<size_t>(type));
}
constexpr bool is_float(ScalarType type) { return type >= ScalarType::f32; }

enum class ParameterKind : uint8_t {
  value,             // `count` numbers of `type`: a scalar or a vector.
  bytes,             // A struct.
  buffer,            // A __global or __constant pointer to `type` (u8 for anything else).
  local,             // A __local pointer.
  value_or_address,  // Plain HSAIL's u32 and u64, which do not say what they hold.
  hidden,            // Filled by the driver, with hidden_argument().
};
inline constexpr auto parameter_kind_names = std::to_array<std::string_view>(
    {"value", "bytes", "buffer", "local", "value_or_address", "hidden"});

// A parameter as its OpenCL C declares it, for clGetKernelArgInfo.
struct SourceDeclaration {
  std::string type;           // Such as "float4*"; empty if the source is HSAIL.
  std::string address_space;  // "private", "global", "constant" or "local".
  std::string qualifiers;     // Any of "const", "restrict" and "volatile", with spaces between.
};

struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::value;
  ScalarType type = ScalarType::u32;
  uint32_t count = 1;
  uint32_t offset = 0;  // Within the kernarg segment.
  uint32_t size = 0;
  SourceDeclaration declaration{};
};

// Whether the parameter's size can hold what its kind and type say it holds.
bool is_consistent(const Parameter& parameter);

// The words of the table that 64-bit atomics on global memory lock.
inline constexpr uint32_t global_atomic_locks = 256;

// What a launch's hidden parameters are filled from.
struct HiddenArguments {
  DispatchPacket packet{};  // Its dimensions and the sizes of its grid and group count.
  std::array<uint32_t, 3> global_offset{};
  uint32_t printf_buffer = 0;      // An address, if the kernel prints; see opencl/printf_buffer.h.
  uint32_t program_variables = 0;  // The address of the ProgramVariables, if there are any.
  uint32_t atomic_locks = 0;       // That of a table of zeros, which all running kernels share.
  uint32_t device_queue = 0;       // That of the DeviceQueue, if the kernel launches others.
};

// The low word of a hidden parameter, whose other bytes are 0.
uint32_t hidden_argument(const Parameter& parameter, const HiddenArguments& arguments);

struct SourceLine {
  uint32_t file = 0;        // An index into CodeObject::files.
  uint32_t line = 0;        // In that file; 0 where unknown.
  uint32_t hsail_line = 0;  // In CodeObject::hsail.
};

// What a pointer can come from: a variable, or whatever a parameter points to.
struct MemoryObject {
  // Where `offset` counts from. That of a parameter is its place in Kernel::parameters.
  enum class Home : uint8_t { group, private_, constants, program, parameter };

  std::string name;
  Home home = Home::parameter;
  uint32_t offset = 0;
  uint32_t bytes = 0;
  uint32_t element_bytes = 1;
  uint32_t variable = 0;  // Its place among the HSAIL's.
};

// A flag is a volatile or atomic read by which a work-item learns how far others have come.
enum class AccessRole : uint8_t { plain, volatile_, atomic, flag };
inline constexpr uint16_t no_object = UINT16_MAX;

// What the search for mistakes needs to know of a memory instruction.
struct AccessNote {
  uint16_t object = no_object;  // An index into Kernel::objects.
  AccessRole role = AccessRole::plain;
};

struct Kernel {
  std::string name;      // As the source spells it.
  std::string symbol{};  // In the HSAIL, without the &. Code objects do not store it.
  std::vector<Parameter> parameters;
  std::array<uint32_t, 3> required_group_size{};  // All 0 where the kernel requires none.
  std::string attributes;                         // As CL_KERNEL_ATTRIBUTES gives them.
  bool prints = false;                            // Whether it calls OpenCL's printf.
  KernelDescriptor descriptor;
  std::vector<uint64_t> code;
  std::vector<SourceLine> lines;  // One for each instruction.
  // Constant tables and the like. The kernel finds them at data_offset() from its descriptor.
  std::vector<uint8_t> data;
  std::vector<MemoryObject> objects{};
  std::vector<AccessNote> notes{};  // One for each instruction; none from format 2.

  [[nodiscard]] bool has_parameter(std::string_view wanted) const {
    return std::ranges::count(parameters, wanted, &Parameter::name) != 0;
  }
  // Whether it is what `enqueue_kernel` makes of a block. Only another kernel can launch one.
  [[nodiscard]] bool is_block() const { return has_parameter("__block"); }
  [[nodiscard]] uint32_t data_offset() const {
    return code_alignment + round_up(static_cast<uint32_t>(code.size() * 8), code_alignment);
  }
  // The descriptor, code and data as they lie in device memory, at any multiple of code_alignment.
  [[nodiscard]] std::vector<uint8_t> image() const;
};

// The variables that a program's kernels share and that outlast a launch: writable global ones,
// and those whose initial values hold addresses or are pointed to by such. They are written to
// device memory once for each loaded program, and their layout depends on the HSAIL alone.
struct ProgramVariables {
  std::vector<uint8_t> bytes;
  std::vector<uint32_t> pointers;  // The offsets of the words that hold an offset into `bytes`.

  // The offsets of those that a host program can name. Code objects do not store them.
  std::map<std::string, uint32_t> symbols{};

  // The initial values as they lie at `address`, a multiple of code_alignment.
  [[nodiscard]] std::vector<uint8_t> image(uint32_t address) const;
};

struct CodeObject {
  std::string hsail;       // The source of `kernels`, kept so that they can be finalized again.
  std::string hsail_name;  // The file that messages name for lines that have no `loc`.
  Target target;           // What they were finalized for.
  std::vector<std::string> files;
  std::vector<Kernel> kernels;
  ProgramVariables variables{};

  // Blocks come last.
  [[nodiscard]] std::span<const Kernel> host_kernels() const {
    return {kernels.begin(), std::ranges::find_if(kernels, &Kernel::is_block)};
  }
  [[nodiscard]] std::span<const Kernel> blocks() const {
    return std::span(kernels).subspan(host_kernels().size());
  }
};

bool is_code_object(std::string_view bytes);
std::string serialize(const CodeObject& object);
// `name` is the file, for messages. A damaged object, or one of a later version, is bad input.
CodeObject parse_code_object(std::string_view bytes, const std::string& name);

}  // namespace heddle
