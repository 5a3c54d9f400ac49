// Launches, and what a kernel needs.
#include "host/cuda/device.h"
#include "host/cuda/memory.h"
#include "host/cuda/mirrors.h"
#include "host/cuda/modules.h"
#include "host/cuda/streams.h"
#include "host/cuda/textures.h"

namespace heddle::cuda {
namespace {

// No memory lies here, so a kernel faults only if it uses a pointer that is the host's.
constexpr uint32_t nowhere = 0xFD000000;

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
};

// The arguments of one launch may launch another.
thread_local std::vector<Configuration> configurations;

void set_sizes(Launch& launch, dim3 grid, dim3 block) {
  const double threads = 1.0 * block.x * block.y * block.z;
  const auto refuse_sizes = [&](const std::string& reason) {
    refuse(cudaErrorInvalidConfiguration,
           fmt::format("kernel {} cannot have {},{},{} blocks of {},{},{} threads: {}",
                       launch.kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, reason));
  };
  if (threads > most_block_threads)
    refuse_sizes(fmt::format("a block has at most {}", most_block_threads));
  for (const auto& [blocks, side] :
       {std::pair{grid.x, block.x}, {grid.y, block.y}, {grid.z, block.z}}) {
    if (blocks == 0 || side == 0) refuse_sizes("no size may be 0");
    if (uint64_t{blocks} * side > UINT32_MAX)
      refuse_sizes("a side has less than 2^32 threads in all");
    launch.grid.push_back(blocks * side);
    launch.group.push_back(side);
  }
  while (launch.grid.size() > 1 && launch.grid.back() == 1) {
    launch.grid.pop_back();
    launch.group.pop_back();
  }
}

// Returns what is suspicious about them.
std::string set_arguments(Launch& launch, const Kernel& kernel, void** arguments,
                          size_t shared_bytes) {
  std::string suspicion;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.kind == ParameterKind::hidden) continue;
    if (parameter.kind == ParameterKind::local) {
      launch.arguments.emplace_back(
          LocalArgument{static_cast<uint32_t>(std::clamp<size_t>(shared_bytes, 1, UINT32_MAX))});
      continue;
    }
    require(arguments != nullptr);
    const auto* bytes = static_cast<const uint8_t*>(*arguments++);
    if (parameter.kind != ParameterKind::buffer) {
      launch.arguments.emplace_back(ValueArgument(bytes, bytes + parameter.size));
      continue;
    }
    const void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), bytes, sizeof pointer);
    const std::optional<uint32_t> address = device_address(pointer);
    launch.arguments.emplace_back(Buffer{parameter.name, address.value_or(nowhere)});
    if (address) continue;
    suspicion = fmt::format(
        "argument '{}' of kernel {} points to the host's memory; use cudaMalloc or "
        "cudaMallocManaged",
        parameter.name, kernel.name);
  }
  return suspicion;
}

}  // namespace
}  // namespace heddle::cuda

using namespace heddle;
using namespace heddle::cuda;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                  cudaStream_t* stream) {
  if (configurations.empty()) return cudaErrorMissingConfiguration;
  const Configuration last = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return call([&] {
    const LoadedKernel loaded = kernel_of(kernel);
    Launch launch{.kernel = loaded.kernel.name};
    set_sizes(launch, grid, block);
    const std::string suspicion = set_arguments(launch, loaded.kernel, arguments, shared_bytes);
    try {
      check_launch(loaded.kernel, launch, core().facts().target);
    } catch (const Error& error) {
      refuse(cudaErrorInvalidConfiguration, error.what());
    }
    update_texture_references(stream);
    const auto start = [launch, program = loaded.program.number](uint32_t queue) mutable {
      update_device_mirrors();
      launch.queue = queue;
      return std::optional(core().submit(program, launch));
    };
    enqueue(stream, Work{start, suspicion});
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call([&] {
    const KernelDescriptor& needs = kernel_of(kernel).kernel.descriptor;
    const cudaDeviceProp device = properties();
    const int version = 10 * device.major + device.minor;
    out(attributes) = {.sharedSizeBytes = needs.group_bytes,
                       .constSizeBytes = 0,
                       .localSizeBytes = needs.private_bytes,
                       .maxThreadsPerBlock = device.maxThreadsPerBlock,
                       .numRegs = static_cast<int>(needs.registers),
                       .ptxVersion = version,
                       .binaryVersion = version,
                       .maxDynamicSharedSizeBytes =
                           static_cast<int>(device.sharedMemPerBlock - needs.group_bytes)};
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
  return call([&] {
    require(threads > 0);
    const KernelDescriptor& needs = kernel_of(kernel).kernel.descriptor;
    const Target& core_shape = core().facts().target;
    out(blocks) = 0;
    if (threads > properties().maxThreadsPerBlock) return;
    // A kernel is compiled again with fewer registers if one block would not fit.
    const int registers =
        round_up(std::min(static_cast<int>(needs.registers), core_shape.register_budget(threads)),
                 core_shape.register_banks);
    const int warps =
        std::min(core_shape.warps, core_shape.register_rows / registers * core_shape.schedulers);
    const size_t by_memory = static_cast<size_t>(core_shape.group_memory_bytes) /
                             std::max<size_t>(needs.group_bytes + shared_bytes, 1);
    *blocks = std::min({core_shape.groups, warps / divide_up(threads, core_shape.lanes),
                        static_cast<int>(by_memory)});
  });
}
