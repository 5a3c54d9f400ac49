#include "host/opencl/programs.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/unrolling.h"
#include "host/opencl/source_files.h"
#include "host/service/client.h"

namespace heddle::icd {
namespace {

using Binary = ClProgram::Binary;
using Words = std::vector<std::string>;
using Listener = void (*)(cl_program, void* data);

constexpr const char* source_name = "program.cl";

Ref<ClProgram> new_program(const Ref<ClContext>& context) {
  const auto program = std::make_shared<ClProgram>();
  program->context = context;
  return program;
}

Ref<ClProgram> create_from_source(const Ref<ClContext>& context, cl_uint count,
                                  const char** strings, const size_t* lengths) {
  require(count > 0 && strings != nullptr, CL_INVALID_VALUE);
  Ref<ClProgram> program = new_program(context);
  std::string& source = program->source.emplace();
  for (cl_uint i = 0; i < count; ++i) {
    require(strings[i] != nullptr, CL_INVALID_VALUE);
    // Many programs count the terminator in the length, or give that of a larger buffer.
    const bool counted = lengths != nullptr && lengths[i] != 0;
    source.append(strings[i], counted ? strnlen(strings[i], lengths[i]) : std::strlen(strings[i]));
  }
  return program;
}

Binary executable(CodeObject object, SourceTexts sources = {}) {
  return {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, serialize(object),
          std::make_shared<Executable>(std::move(object), std::move(sources))};
}

// An executable is ready at once, since some programs never build what they load.
Binary read_binary(const std::string& bytes) {
  if (const std::optional<OpenclObjectKind> kind = opencl_object_kind(bytes)) {
    if (kind == OpenclObjectKind::library) return {CL_PROGRAM_BINARY_TYPE_LIBRARY, bytes};
    return {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, bytes};
  }
  return executable(load_code_object(bytes, "the binary", core().facts().target));
}

Ref<ClProgram> create_from_binary(const Ref<ClContext>& context, cl_uint count,
                                  const cl_device_id* devices, const size_t* lengths,
                                  const unsigned char** binaries, cl_int* statuses) {
  check_devices(count, devices);
  require(count > 0 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
  Ref<ClProgram> program = new_program(context);
  for (cl_uint i = 0; i < count; ++i) {
    cl_int* status = statuses == nullptr ? nullptr : &statuses[i];
    set_if_asked(status, CL_INVALID_VALUE);
    require(lengths[i] > 0 && binaries[i] != nullptr, CL_INVALID_VALUE);
    try {
      program->binary = read_binary({binaries[i], binaries[i] + lengths[i]});
    } catch (const Error& error) {
      set_if_asked(status, CL_INVALID_BINARY);
      context->refuse(CL_INVALID_BINARY, error.what());
    }
    set_if_asked(status, CL_SUCCESS);
  }
  return program;
}

// Checks the arguments that building, compiling and linking share.
void check_request(cl_uint count, const cl_device_id* devices, Listener listener, void* data) {
  check_devices(count, devices);
  require(listener != nullptr || data == nullptr, CL_INVALID_VALUE);
}

void check_idle(const ClProgram& program) {
  require(program.status != CL_BUILD_IN_PROGRESS && program.kernels == 0 && !program.linked,
          CL_INVALID_OPERATION);
}

template <typename Parse>
auto read_options(ClProgram& program, const char* options, cl_int invalid, Parse parse) {
  program.options = options == nullptr ? "" : options;
  try {
    return parse(program.options);
  } catch (const Error& error) {
    program.log = error.what();
    program.context->refuse(invalid, program.log);
  }
}

// With those of `heddle exec --build-options` after them.
Words compile_options(ClProgram& program, const char* options, cl_int invalid) {
  Words words = read_options(program, options, invalid, parse_compile_options);
  if (const char* more = std::getenv(build_options_variable)) {
    for (const std::string& word : parse_compile_options(more)) words.push_back(word);
  }
  program.argument_info = program.source && std::ranges::count(words, "-cl-kernel-arg-info") != 0;
  return words;
}

// Gives the program what `make` returns. That runs unlocked, and adds warnings to its log.
void produce(const Ref<ClProgram>& program, cl_int failure, Listener listener, void* data,
             const std::function<Binary(std::string& log)>& make) {
  program->status = CL_BUILD_IN_PROGRESS;
  std::string log;
  std::optional<Binary> binary;
  try {
    const Unlocked unlocked;
    binary = make(log);
  } catch (const std::exception& error) {
    log += error.what();
  }
  program->status = binary ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  program->log = log;
  if (binary || program->source) program->binary = binary.value_or(Binary{});
  if (listener != nullptr) Call::defer([=] { listener(program->handle(), data); });
  if (!binary) program->context->refuse(failure, "the program does not build:\n" + log);
}

Binary compiled(const ClProgram& program, const Words& options,
                const std::vector<OpenclText>& headers, std::string& log) {
  note_source_files(*program.source);
  for (const OpenclText& header : headers) note_source_files(header.text);
  OpenclObject object = compile_opencl_object({source_name, *program.source}, core().facts().target,
                                              options, headers);
  log += object.warnings;
  Binary binary{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, std::move(object.bytes), nullptr, headers};
  binary.sources.push_back({source_name, *program.source});
  return binary;
}

Binary linked(const std::vector<Binary>& inputs, bool is_library, std::string& log) {
  Words objects;
  std::vector<OpenclText> texts;
  for (const Binary& input : inputs) {
    objects.push_back(input.bytes);
    texts.insert(texts.end(), input.sources.begin(), input.sources.end());
    if (input.sources.empty()) texts.push_back({source_name, ""});
  }
  if (is_library) {
    return {CL_PROGRAM_BINARY_TYPE_LIBRARY, link_opencl_library(objects), nullptr, texts};
  }
  // Where different texts have one name, a line's number does not tell whose it is.
  SourceTexts sources;
  for (const OpenclText& file : texts) {
    std::string& text = sources.emplace(file.name, file.text).first->second;
    if (text != file.text) text.clear();
  }
  const OpenclResult result = link_opencl_program(objects);
  log += result.warnings;
  return executable(finalize_opencl(result, source_name, core().facts().target), sources);
}

void build(const Ref<ClProgram>& program, cl_uint count, const cl_device_id* devices,
           const char* options, Listener listener, void* data) {
  check_request(count, devices, listener, data);
  check_idle(*program);
  const Words words = compile_options(*program, options, CL_INVALID_BUILD_OPTIONS);
  produce(program, CL_BUILD_PROGRAM_FAILURE, listener, data, [&](std::string& log) {
    if (program->source) return linked({compiled(*program, words, {}, log)}, false, log);
    const Binary& given = program->binary;
    return given.executable ? given : linked({given}, false, log);
  });
}

void compile(const Ref<ClProgram>& program, cl_uint count, const cl_device_id* devices,
             const char* options, cl_uint header_count, const cl_program* header_programs,
             const char** header_names, Listener listener, void* data) {
  check_request(count, devices, listener, data);
  const bool none = header_count == 0;
  require(none == (header_programs == nullptr) && none == (header_names == nullptr),
          CL_INVALID_VALUE);
  std::vector<OpenclText> headers;
  for (cl_uint i = 0; i < header_count; ++i) {
    const Ref<ClProgram> header = find<ClProgram>(header_programs[i]);
    require(header_names[i] != nullptr, CL_INVALID_VALUE);
    require(header->source.has_value(), CL_INVALID_OPERATION);
    headers.push_back({header_names[i], *header->source});
  }
  check_idle(*program);
  require(program->source.has_value(), CL_INVALID_OPERATION);
  const Words words = compile_options(*program, options, CL_INVALID_COMPILER_OPTIONS);
  produce(program, CL_COMPILE_PROGRAM_FAILURE, listener, data,
          [&](std::string& log) { return compiled(*program, words, headers, log); });
}

std::vector<Binary> take_inputs(ClProgram& program, cl_uint count, const cl_program* programs) {
  require(count > 0 && programs != nullptr, CL_INVALID_VALUE);
  std::vector<Binary> objects;
  for (cl_uint i = 0; i < count; ++i) {
    const Ref<ClProgram> input = find<ClProgram>(programs[i]);
    require(input->context == program.context, CL_INVALID_PROGRAM);
    const cl_program_binary_type type = input->binary.type;
    require(input->status != CL_BUILD_IN_PROGRESS && type != CL_PROGRAM_BINARY_TYPE_NONE &&
                type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            CL_INVALID_OPERATION);
    objects.push_back(input->binary);
    program.argument_info |= input->argument_info;
  }
  return objects;
}

// A link that begins and fails still returns its program, for the log.
cl_program link_entry(cl_context context, cl_uint count, const cl_device_id* devices,
                      const char* options, cl_uint input_count, const cl_program* inputs,
                      Listener listener, void* data, cl_int* error) {
  cl_program handle = nullptr;
  const auto link = [&] {
    const Ref<ClProgram> program = new_program(find<ClContext>(context));
    check_request(count, devices, listener, data);
    const std::vector<Binary> objects = take_inputs(*program, input_count, inputs);
    const bool library =
        read_options(*program, options, CL_INVALID_LINKER_OPTIONS, parse_link_options);
    program->linked = true;
    handle = program->hand_out();
    produce(program, CL_LINK_PROGRAM_FAILURE, listener, data,
            [&](std::string& log) { return linked(objects, library, log); });
  };
  set_if_asked(error, guarded(link));
  return handle;
}

Info program_info(const ClProgram& program, cl_program_info name) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return Info::of<cl_uint>(program.references());
    case CL_PROGRAM_CONTEXT:
      return Info::of<cl_context>(program.context->handle());
    case CL_PROGRAM_NUM_DEVICES:
      return Info::of<cl_uint>(1);
    case CL_PROGRAM_DEVICES:
      return Info::of<cl_device_id>(the_device());
    case CL_PROGRAM_SOURCE:
      return Info::text(program.source.value_or(""));
    case CL_PROGRAM_BINARY_SIZES:
      return Info::of<size_t>(program.binary.bytes.size());
    case CL_PROGRAM_NUM_KERNELS:
      return Info::of<size_t>(program.code().size());
    case CL_PROGRAM_KERNEL_NAMES: {
      std::string names;
      for (const Kernel& kernel : program.code()) {
        names += (names.empty() ? "" : ";") + kernel.name;
      }
      return Info::text(names);
    }
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

// For CL_PROGRAM_BINARIES, `value` is not where the answer goes, but says where it should go.
void get_program_info(const Ref<ClProgram>& program, cl_program_info name, size_t room, void* value,
                      size_t* size) {
  if (name != CL_PROGRAM_BINARIES) return program_info(*program, name).deliver(room, value, size);
  if (value != nullptr) {
    require(room >= sizeof(char*), CL_INVALID_VALUE);
    char* place = *static_cast<char**>(value);
    if (place != nullptr) program->binary.bytes.copy(place, std::string::npos);
  }
  set_if_asked(size, sizeof(char*));
}

Info build_info(const Ref<ClProgram>& program, const Ref<ClDevice>& /*device*/,
                cl_program_build_info name) {
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return Info::of<cl_build_status>(program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return Info::text(program->options);
    case CL_PROGRAM_BUILD_LOG:
      return Info::text(program->log);
    case CL_PROGRAM_BINARY_TYPE:
      return Info::of<cl_program_binary_type>(program->binary.type);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

}  // namespace

Executable::~Executable() {
  if (number_) core().unload(*number_);
}

uint32_t Executable::loaded() {
  const std::scoped_lock lock(mutex_);
  if (!number_) number_ = core().load(object_, sources_);
  return *number_;
}

std::span<const Kernel> ClProgram::code() const {
  require(status != CL_BUILD_IN_PROGRESS && binary.executable != nullptr,
          CL_INVALID_PROGRAM_EXECUTABLE);
  return binary.executable->object().host_kernels();
}

void add_programs(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = entry<create_from_source>;
  table.clCreateProgramWithBinary = entry<create_from_binary>;
  table.clRetainProgram = entry<retain<ClProgram>>;
  table.clReleaseProgram = entry<release<ClProgram>>;
  table.clBuildProgram = entry<build>;
  table.clCompileProgram = entry<compile>;
  table.clLinkProgram = link_entry;
  table.clGetProgramInfo = entry<get_program_info>;
  table.clGetProgramBuildInfo = entry<build_info>;
}

}  // namespace heddle::icd
