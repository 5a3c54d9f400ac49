// The stored form of a code object, which docs/reference/hsail.md describes.
#include "isa/code_object.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "support/error.h"
#include "support/hash.h"

namespace heddle {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie");

constexpr std::string_view magic{"\177HEDDLE\0", 8};
constexpr uint32_t format_version = 3;
constexpr uint32_t version_without_notes = 2;

// Lists a record's fields once, for both writing and reading.
template <typename Stream, typename Record>
void transfer_fields(Stream& stream, Record& it) {
  using Type = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Type, Target>) {
    stream.all(it.lanes, it.warps, it.schedulers, it.groups, it.register_rows, it.register_banks,
               it.register_read_ports, it.group_memory_bytes, it.floating, it.native, it.atomics);
  } else if constexpr (std::is_same_v<Type, Parameter>) {
    stream.all(it.name, it.kind, it.type, it.count, it.offset, it.size, it.declaration.type,
               it.declaration.address_space, it.declaration.qualifiers);
  } else if constexpr (std::is_same_v<Type, ProgramVariables>) {
    stream.all(it.bytes, it.pointers);
  } else if constexpr (std::is_same_v<Type, SourceLine>) {
    stream.all(it.file, it.line, it.hsail_line);
  } else if constexpr (std::is_same_v<Type, MemoryObject>) {
    stream.all(it.name, it.home, it.offset, it.bytes, it.element_bytes, it.variable);
  } else if constexpr (std::is_same_v<Type, AccessNote>) {
    stream.all(it.object, it.role);
  } else if constexpr (std::is_same_v<Type, KernelDescriptor>) {
    stream.all(it.registers, it.preloads, it.kernarg_bytes, it.group_bytes, it.private_bytes);
  } else {
    auto& [x, y, z] = it.required_group_size;
    stream.all(it.name, it.parameters, x, y, z, it.attributes, it.prints, it.descriptor, it.code,
               it.lines, it.data);
  }
}

template <typename T>
concept List = requires(T list) { list.resize(0); };

class Writer {
 public:
  template <typename... Fields>
  void all(const Fields&... fields) {
    (one(fields), ...);
  }
  std::string bytes;

 private:
  template <typename T>
  void one(const T& field) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
    } else if constexpr (List<T>) {
      one(static_cast<uint32_t>(field.size()));
      for (const auto& item : field) one(item);
    } else {
      transfer_fields(*this, field);
    }
  }
};

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& name) : rest_(bytes), name_(name) {}

  template <typename... Fields>
  void all(Fields&... fields) {
    (one(fields), ...);
  }
  template <typename T>
  T take() {
    T field{};
    one(field);
    return field;
  }
  void require(bool holds) const {
    if (!holds) fail(Status::bad_input, "{} is a damaged code object; compile it again", name_);
  }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  template <typename T>
  void one(T& field) {
    if constexpr (std::is_same_v<T, bool>) {
      field = take<uint8_t>() != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      require(rest_.size() >= sizeof field);
      rest_.copy(reinterpret_cast<char*>(&field), sizeof field);
      rest_.remove_prefix(sizeof field);
    } else if constexpr (List<T>) {
      // Growing item by item, a false count runs out of input before it runs out of memory.
      for (auto count = take<uint32_t>(); count > 0; --count) {
        field.push_back(take<typename T::value_type>());
      }
    } else {
      transfer_fields(*this, field);
    }
  }

  std::string_view rest_;
  const std::string& name_;
};

// Whether the driver and the disassembler can use the kernel without reading out of bounds.
bool is_sound(const Kernel& kernel, size_t files) {
  const KernelDescriptor& needs = kernel.descriptor;
  const auto fits = [&](const Parameter& parameter) {
    return is_consistent(parameter) &&
           uint64_t{parameter.offset} + parameter.size <= needs.kernarg_bytes;
  };
  const auto has_file = [&](const SourceLine& at) { return at.line == 0 || at.file < files; };
  const auto has_home = [&](const MemoryObject& object) {
    return object.element_bytes - 1 < INT32_MAX && (object.home < MemoryObject::Home::parameter ||
                                                    (object.home == MemoryObject::Home::parameter &&
                                                     object.offset < kernel.parameters.size()));
  };
  return std::ranges::all_of(kernel.objects, has_home) &&
         (kernel.notes.empty() || kernel.notes.size() == kernel.code.size()) &&
         needs.registers >= 1 && needs.registers <= max_registers &&
         needs.preloads >> preload_count == 0 &&
         static_cast<uint32_t>(std::popcount(needs.preloads)) <= needs.registers &&
         needs.kernarg_bytes < 1U << 20 && needs.private_bytes <= max_private_bytes &&
         !kernel.code.empty() && kernel.code.size() < no_reconvergence &&
         kernel.lines.size() == kernel.code.size() && std::ranges::all_of(kernel.lines, has_file) &&
         std::ranges::all_of(kernel.parameters, fits);
}

}  // namespace

bool is_consistent(const Parameter& parameter) {
  if (parameter.kind > ParameterKind::hidden || parameter.type > ScalarType::f64) return false;
  if (parameter.kind == ParameterKind::value) {
    return uint64_t{parameter.count} * bytes_of(parameter.type) <= parameter.size;
  }
  return parameter.kind == ParameterKind::bytes || parameter.kind == ParameterKind::hidden ||
         parameter.size == 4 || parameter.size == 8;
}

uint32_t hidden_argument(const Parameter& parameter, const HiddenArguments& arguments) {
  const std::string& name = parameter.name;
  for (size_t d = 0; d < 3; ++d) {
    if (name == fmt::format("__global_offset_{}", d)) return arguments.global_offset[d];
    if (name == fmt::format("__group_size_{}", d)) return arguments.packet.workgroup_size[d];
    if (name == fmt::format("__grid_size_{}", d)) return arguments.packet.grid_size[d];
  }
  if (name == "__dimensions") return arguments.packet.setup & 3U;
  if (name == "__device_queue") return arguments.device_queue;
  if (name == "__atomic_locks") return arguments.atomic_locks;
  if (name == "__printf_buffer") return arguments.printf_buffer;
  return name == "__program_variables" ? arguments.program_variables : 0;
}

std::vector<uint8_t> ProgramVariables::image(uint32_t address) const {
  std::vector<uint8_t> placed = bytes;
  for (const uint32_t offset : pointers) {
    uint32_t pointer = 0;
    std::memcpy(&pointer, &bytes[offset], sizeof pointer);
    pointer += address;
    std::memcpy(&placed[offset], &pointer, sizeof pointer);
  }
  return placed;
}

std::vector<uint8_t> Kernel::image() const {
  std::vector<uint8_t> bytes(data_offset() + data.size());
  std::memcpy(bytes.data(), &descriptor, sizeof descriptor);
  std::copy_n(reinterpret_cast<const uint8_t*>(code.data()), code.size() * sizeof(uint64_t),
              bytes.begin() + code_alignment);
  std::ranges::copy(data, bytes.begin() + data_offset());
  return bytes;
}

bool is_code_object(std::string_view bytes) { return bytes.starts_with(magic); }

std::string serialize(const CodeObject& object) {
  Writer body;
  body.all(object.hsail_name, object.hsail, descriptor_version, object.target, object.files,
           object.kernels, object.variables);
  for (const Kernel& kernel : object.kernels) body.all(kernel.objects, kernel.notes);
  Writer header;
  header.all(format_version, checksum_of(body.bytes));
  return std::string(magic) + header.bytes + body.bytes;
}

CodeObject parse_code_object(std::string_view bytes, const std::string& name) {
  if (!is_code_object(bytes)) fail(Status::bad_input, "{} is not a code object", name);
  Reader reader(bytes.substr(magic.size()), name);
  const auto version = reader.take<uint32_t>();
  if (version > format_version) {
    fail(Status::bad_input,
         "{} is a code object of version {}, but this Heddle reads only up to version {}; upgrade "
         "Heddle or compile the source again",
         name, version, format_version);
  }
  const auto checksum = reader.take<uint64_t>();
  reader.require(version >= version_without_notes && checksum == checksum_of(reader.rest()));

  CodeObject object;
  reader.all(object.hsail_name, object.hsail);
  reader.require(reader.take<uint32_t>() == descriptor_version);
  reader.all(object.target, object.files, object.kernels, object.variables);
  for (Kernel& kernel : object.kernels) {
    if (version > version_without_notes) reader.all(kernel.objects, kernel.notes);
  }
  reader.require(reader.rest().empty());
  for (const uint64_t offset : object.variables.pointers) {
    reader.require(offset + sizeof(uint32_t) <= object.variables.bytes.size());
  }
  for (const Kernel& kernel : object.kernels) reader.require(is_sound(kernel, object.files.size()));
  return object;
}

}  // namespace heddle
