#include "host/cuda/modules.h"

#include <list>

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/cuda.h"
#include "compiler/frontend/unrolling.h"
#include "host/cuda/memory.h"
#include "host/cuda/mirrors.h"

namespace heddle::cuda {
namespace {

// What clang points to, and of which only `module` is Heddle's.
struct FatBinary {
  int magic;
  int version;
  const char* module;
};

struct Module {
  const FatBinary* binary = nullptr;
  std::shared_ptr<LoadedProgram> program{};
};

struct Name {
  Module* module = nullptr;
  std::string symbol;
  size_t bytes = 0;
  std::vector<uint8_t> managed{};  // If it is such a variable, its initial value.
};

struct Registry {
  std::list<Module> modules;
  std::map<const void*, Name> kernels;
  std::map<const void*, Name> variables;
};

Registry& registry() {
  static auto& all = *new Registry;
  return all;
}

template <typename Compile>
auto compiling(const Compile& compile) {
  try {
    return compile();
  } catch (const Error& error) {
    refuse(cudaErrorInvalidKernelImage, error.what());
  }
}

void mirror_managed_variables(const LoadedProgram& program) {
  for (const auto& [shadow, name] : registry().variables) {
    if (name.managed.empty() || name.module->program.get() != &program) continue;
    add_mirror({static_cast<uint8_t*>(const_cast<void*>(shadow)), program.variables,
                program.object.variables.symbols.at(name.symbol), name.managed});
    note_device_writes();
  }
}

const LoadedProgram& program_of(Module& module) {
  if (module.program) return *module.program;
  const Target& target = core().facts().target;
  std::vector<Module*> members;
  SourceTexts texts;
  const auto program = std::make_shared<LoadedProgram>();
  program->object = compiling([&] {
    const bool links = unpack_cuda_module(module.binary->module).is_relocatable;
    std::vector<std::string> bitcodes;
    for (Module& other : registry().modules) {
      if (&other != &module && (!links || other.program)) continue;
      const CudaModule code = unpack_cuda_module(other.binary->module);
      if (code.is_relocatable != links) continue;
      members.push_back(&other);
      bitcodes.push_back(code.bitcode);
      texts.merge(code.texts());
    }
    const char* options = std::getenv(build_options_variable);
    return finalize_opencl(
        translate_cuda(bitcodes, parse_compile_options(options != nullptr ? options : "")),
        "the program", target);
  });
  program->number = core().load(program->object, texts);
  if (const auto bytes = static_cast<uint32_t>(program->object.variables.bytes.size());
      bytes != 0) {
    program->variables = core().variables(program->number);
    add_allocation({program->variables, bytes, true, true});
  }
  for (Module* member : members) member->program = program;
  mirror_managed_variables(*program);
  return *program;
}

// The host may use a managed variable before it has called the runtime at all.
void initialise_managed(void* shadow, Name& name) {
  static std::pair<const Module*, ProgramVariables> last;
  if (last.first != name.module) {
    last = {name.module, compiling([&] {
              const CudaModule code = unpack_cuda_module(name.module->binary->module);
              return finalize(translate_cuda_variables(code.bitcode), "the program", {}).variables;
            })};
  }
  const uint8_t* value = &last.second.bytes[last.second.symbols.at(name.symbol)];
  name.managed.assign(value, value + name.bytes);
  std::memcpy(shadow, value, name.bytes);
}

}  // namespace

LoadedKernel kernel_of(const void* stub) {
  require(registry().kernels.contains(stub), cudaErrorInvalidDeviceFunction);
  const Name& name = registry().kernels.at(stub);
  const LoadedProgram& program = program_of(*name.module);
  const auto kernel = std::ranges::find(program.object.kernels, name.symbol, &Kernel::symbol);
  require(kernel != program.object.kernels.end(), cudaErrorInvalidDeviceFunction);
  return {program, *kernel};
}

std::span<uint8_t> variable_of(const void* shadow) {
  // Before CUDA 5, a program could give the variable's name instead.
  for (const auto& [address, known] : registry().variables) {
    if (shadow == nullptr || is_device_pointer(shadow) || registry().variables.contains(shadow))
      break;
    if (known.symbol == static_cast<const char*>(shadow)) shadow = address;
  }
  if (!registry().variables.contains(shadow)) {
    refuse(cudaErrorInvalidSymbol,
           "a symbol is no __device__ or __constant__ variable; give the variable itself, not its "
           "address");
  }
  const Name& name = registry().variables.at(shadow);
  const LoadedProgram& program = program_of(*name.module);
  const auto& symbols = program.object.variables.symbols;
  require(symbols.contains(name.symbol), cudaErrorInvalidSymbol);
  return {pointer_to(program.variables + symbols.at(name.symbol)), name.bytes};
}

void reset_modules() {
  for (Module& module : registry().modules) {
    if (module.program.use_count() == 1) core().unload(module.program->number);
    module.program.reset();
  }
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call([&] { out(pointer) = variable_of(symbol).data(); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { out(bytes) = variable_of(symbol).size(); });
}

// clang's constructors and destructors call these, with further arguments that mean nothing here.
extern "C" {

Module* __cudaRegisterFatBinary(const FatBinary* binary) {
  Module* module = nullptr;
  call_anyway([&] { module = &registry().modules.emplace_back(binary); });
  return module;
}

void __cudaRegisterFatBinaryEnd(Module* /*module*/) {}

void __heddleRegisterLinkedBinary(void (*register_names)(Module*), const FatBinary* binary) {
  register_names(__cudaRegisterFatBinary(binary));
}

// Its launches may still be pending, and they keep what they need.
void __cudaUnregisterFatBinary(Module* module) {
  call_anyway([&] {
    const auto is_its = [&](const auto& entry) { return entry.second.module == module; };
    std::erase_if(registry().kernels, is_its);
    std::erase_if(registry().variables, is_its);
    if (module->program) remove_mirrors_of(module->program->variables);
    registry().modules.remove_if([&](const Module& other) { return &other == module; });
  });
}

void __cudaRegisterFunction(Module* module, const void* stub, const char* symbol) {
  std::string name = symbol;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  call_anyway([&] { registry().kernels[stub] = {module, name}; });
}

void __cudaRegisterVar(Module* module, void* shadow, const char* symbol, const char* /*again*/,
                       int /*is_extern*/, size_t bytes) {
  call_anyway([&] {
    Name& name = registry().variables[shadow] = {module, symbol, bytes};
    if (name.symbol.find("B7managed") != std::string::npos) initialise_managed(shadow, name);
  });
}

void __cudaRegisterTexture(Module* module, void* reference, const char* symbol) {
  __cudaRegisterVar(module, reference, symbol, symbol, 0, sizeof(cudaTextureObject_t));
}
}
