#include "host/cuda/memory.h"

#include <sys/mman.h>

#include "host/cuda/mirrors.h"
#include "host/cuda/streams.h"

namespace heddle::cuda {
namespace {

constexpr size_t pitch_alignment = 128;  // A line of the L1 on fermi.

struct Memory {
  std::map<uint32_t, Allocation> allocations;
  std::map<cudaArray_const_t, std::unique_ptr<cudaArray>> arrays;
  uint64_t made = 0;
};

Memory& memory() {
  static auto& all = *new Memory;
  return all;
}

// Lets the host use these device pointers too. Any other still faults there, as on a GPU.
void map_on_host(uint32_t address, size_t bytes) {
  static const bool is_reserved =
      mmap(pointer_to(0), size_t{1} << 32, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
           0) == pointer_to(0);
  const uint32_t skipped = address % static_cast<uint32_t>(getpagesize());
  if (!is_reserved ||
      mprotect(pointer_to(address - skipped), skipped + bytes, PROT_READ | PROT_WRITE) != 0) {
    refuse(cudaErrorMemoryAllocation,
           fmt::format("cannot map managed or pinned memory at {}", fmt::ptr(pointer_to(address))));
  }
  std::fill_n(pointer_to(address), bytes, 0);
}

// `host` is null for memory that has the same address on both sides.
void* allocate_mirrored(const char* name, size_t bytes, cudaMemoryType type, void* host = nullptr) {
  if (bytes == 0) return nullptr;
  const uint32_t address = allocate(name, bytes);
  memory().allocations[address].is_mirrored = true;
  if (host == nullptr) map_on_host(address, bytes);
  // The host's stores of 0 change nothing and are never sent, so all of it must count as written.
  std::vector<uint8_t> zeros(bytes);
  core().write(address, {0, bytes}, zeros.data(), {0, bytes});
  add_mirror({host != nullptr ? static_cast<uint8_t*>(host) : pointer_to(address), address, 0,
              std::move(zeros), type});
  return pointer_to(address);
}

size_t product(std::initializer_list<size_t> factors) {
  size_t result = 1;
  for (const size_t factor : factors) {
    require(!__builtin_mul_overflow(result, factor, &result), cudaErrorMemoryAllocation);
  }
  return result;
}

uint32_t start_of_allocation(const void* pointer, const char* function) {
  const Allocation* found =
      is_device_pointer(pointer) ? allocation_at(*device_address(pointer)) : nullptr;
  if (found == nullptr || pointer_to(found->address) != pointer || found->is_variables) {
    refuse(cudaErrorInvalidValue,
           fmt::format("{}: {} was not allocated by CUDA, or is freed already", function, pointer));
  }
  return found->address;
}

cudaError_t free_now(void* pointer, const char* function) {
  return call([&] {
    if (pointer == nullptr) return;
    finish_all();
    release(start_of_allocation(pointer, function));
  });
}

}  // namespace

uint8_t* pointer_to(uint32_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<uint8_t*>(uintptr_t{wide_pointer_high} << 32 | address);
}

bool is_device_pointer(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) >> 32 == wide_pointer_high;
}

std::optional<uint32_t> device_address(const void* pointer) {
  if (const Mirror* mirror = mirror_at(pointer)) return mirror->address_of(pointer);
  if (pointer != nullptr && !is_device_pointer(pointer)) return std::nullopt;
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer));
}

uint32_t allocate(const std::string& name, size_t bytes) {
  if (bytes > core().facts().memory_bytes) {
    refuse(cudaErrorMemoryAllocation,
           fmt::format("{} asks for {} bytes, and the device has {}; see memory.size_mib", name,
                       bytes, core().facts().memory_bytes));
  }
  try {
    const auto size = static_cast<uint32_t>(bytes);
    const uint32_t address = core().allocate(fmt::format("{} {}", name, ++memory().made), size);
    add_allocation({address, size});
    return address;
  } catch (const Error& error) {
    require(error.status() != Status::bad_input, cudaErrorMemoryAllocation);
    throw;
  }
}

void release(uint32_t address) {
  remove_mirrors_of(address);
  if (!memory().allocations.extract(address).mapped().is_variables) core().release(address);
}

void add_allocation(const Allocation& allocation) {
  memory().allocations[allocation.address] = allocation;
}

const Allocation* allocation_at(uint32_t address) {
  const auto after = memory().allocations.upper_bound(address);
  if (after == memory().allocations.begin()) return nullptr;
  const Allocation& found = std::prev(after)->second;
  return address - found.address <= found.bytes ? &found : nullptr;
}

bool is_array(cudaArray_const_t handle) { return memory().arrays.contains(handle); }

const cudaArray& array_of(cudaArray_const_t handle) {
  require(is_array(handle), cudaErrorInvalidResourceHandle);
  return *handle;
}

size_t texel_bytes(const cudaChannelFormatDesc& format) {
  const auto follows = [](int bits, int before) { return bits == 0 || bits == before; };
  const bool is_float = format.f == cudaChannelFormatKindFloat;
  require((format.x == 32 || format.x == 16 || (format.x == 8 && !is_float)) &&
              follows(format.y, format.x) && follows(format.z, format.y) && format.w == format.z &&
              format.f < cudaChannelFormatKindNone,
          cudaErrorInvalidChannelDescriptor);
  return static_cast<size_t>(format.x + format.y + format.z + format.w) / 8;
}

void reset_memory() {
  update_host_mirrors();
  while (!memory().allocations.empty()) release(memory().allocations.begin()->first);
  memory().arrays.clear();
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return call([&] {
    out(pointer) = nullptr;
    if (bytes != 0) *pointer = pointer_to(allocate("cudaMalloc", bytes));
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return call([&] {
    require(extent.width <= UINT32_MAX, cudaErrorMemoryAllocation);
    out(pointer) = {nullptr, heddle::round_up(extent.width, pitch_alignment), extent.width,
                    extent.height};
    const size_t bytes = product({pointer->pitch, extent.height, extent.depth});
    if (bytes != 0) pointer->ptr = pointer_to(allocate("cudaMalloc", bytes));
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&] {
    require(pointer != nullptr && pitch != nullptr);
    cudaPitchedPtr made{};
    const cudaError_t error = cudaMalloc3D(&made, {width, height, 1});
    *pointer = made.ptr;
    *pitch = made.pitch;
    require(error == cudaSuccess, error);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return call([&] {
    out(pointer) = nullptr;
    *pointer = allocate_mirrored("cudaMallocManaged", bytes, cudaMemoryTypeManaged);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return call([&] {
    out(pointer) = nullptr;
    *pointer = allocate_mirrored("cudaMallocHost", bytes, cudaMemoryTypeHost);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, 0);
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  return call([&] {
    require(mirror_at(pointer) == nullptr, cudaErrorHostMemoryAlreadyRegistered);
    require(pointer != nullptr && bytes != 0 && !is_device_pointer(pointer));
    allocate_mirrored("cudaHostRegister", bytes, cudaMemoryTypeHost, pointer);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([&] {
    finish_all();
    update_host_mirrors();
    const Mirror* mirror = mirror_at(pointer);
    require(mirror != nullptr && mirror->host == pointer && mirror->type == cudaMemoryTypeHost &&
                !is_device_pointer(pointer),
            cudaErrorHostMemoryNotRegistered);
    release(mirror->buffer);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return call([&] {
    require(mirror_at(on_host) != nullptr);
    out(on_device) = pointer_to(*device_address(on_host));
  });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return call([&] {
    require(array != nullptr && format != nullptr && extent.width != 0);
    if (flags != 0)
      refuse(cudaErrorNotSupported, "Heddle has no layered arrays, cubemaps or surfaces");
    extent.height = std::max<size_t>(extent.height, 1);
    extent.depth = std::max<size_t>(extent.depth, 1);
    const size_t bytes = product({texel_bytes(*format), extent.width, extent.height, extent.depth});
    auto made = std::make_unique<cudaArray>(pointer_to(allocate("cudaMallocArray", bytes)), *format,
                                            extent);
    *array = made.get();
    memory().arrays[*array] = std::move(made);
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFree(void* pointer) { return free_now(pointer, "cudaFree"); }
cudaError_t cudaFreeHost(void* pointer) { return free_now(pointer, "cudaFreeHost"); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call([&] {
    if (pointer == nullptr) return;
    enqueue(stream, [address = start_of_allocation(pointer, "cudaFreeAsync")] {
      if (allocation_at(address) != nullptr) release(address);
    });
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&] {
    if (array == nullptr) return;
    free_now(array_of(array).texels, "cudaFreeArray");
    memory().arrays.erase(array);
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return call([&] {
    out(available) = out(total) = core().facts().memory_bytes;
    for (const auto& [address, allocation] : memory().allocations) *available -= allocation.bytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&] {
    void* own = const_cast<void*>(pointer);
    if (const Mirror* mirror = mirror_at(pointer)) {
      out(attributes) = {mirror->type, 0, pointer_to(mirror->address_of(pointer)), own};
    } else if (is_device_pointer(pointer) && allocation_at(*device_address(pointer)) != nullptr) {
      out(attributes) = {cudaMemoryTypeDevice, 0, own, nullptr};
    } else {
      out(attributes) = {cudaMemoryTypeUnregistered, -1, nullptr, own};
    }
  });
}
