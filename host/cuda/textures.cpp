#include "host/cuda/textures.h"

#include "host/cuda/memory.h"
#include "host/cuda/modules.h"
#include "host/cuda/streams.h"

namespace heddle::cuda {
namespace {

struct Binding {
  cudaResourceDesc resource{};
  cudaTextureObject_t object = 0;
  __heddle_texture written{};
  bool is_bound = false;
};

std::map<const textureReference*, Binding>& bindings() {
  static auto& all = *new std::map<const textureReference*, Binding>;
  return all;
}

__heddle_texture describe_texture(const cudaResourceDesc& resource,
                                  const cudaTextureDesc& sampling) {
  cudaArray array;
  size_t pitch = 0;
  if (resource.resType == cudaResourceTypeArray) {
    array = array_of(resource.res.array.array);
  } else if (resource.resType == cudaResourceTypeLinear) {
    const auto& linear = resource.res.linear;
    array = {linear.devPtr, linear.desc, {linear.sizeInBytes / texel_bytes(linear.desc), 1, 1}};
  } else {
    require(resource.resType == cudaResourceTypePitch2D);
    const auto& flat = resource.res.pitch2D;
    array = {flat.devPtr, flat.desc, {flat.width, flat.height, 1}};
    pitch = flat.pitchInBytes;
  }
  const size_t texel = texel_bytes(array.format);
  if (pitch == 0) pitch = array.extent.width * texel;
  const std::optional<uint32_t> address = device_address(array.texels);
  require(address && *address % texel == 0 && pitch % texel == 0);
  const bool is_float = array.format.f == cudaChannelFormatKindFloat;
  const bool normalizes = sampling.readMode == cudaReadModeNormalizedFloat;
  require(!normalizes || is_float || array.format.x < 32, cudaErrorInvalidNormSetting);
  require(sampling.filterMode == cudaFilterModePoint || is_float || normalizes,
          cudaErrorInvalidFilterSetting);
  const auto word = [](size_t number) { return static_cast<unsigned>(number); };
  const auto side = [](size_t number) {
    return static_cast<int>(std::min<size_t>(number, INT32_MAX));
  };
  const auto channel = static_cast<unsigned>(array.format.x / 8);
  __heddle_texture described{
      *address,
      {side(array.extent.width), side(array.extent.height), side(array.extent.depth)},
      {word(texel), word(pitch), word(pitch * array.extent.height)},
      word(texel) / channel,
      channel,
      array.format.f,
      sampling};
  for (cudaTextureAddressMode& mode : described.sampling.addressMode) {
    if (sampling.normalizedCoords == 0 && mode != cudaAddressModeBorder)
      mode = cudaAddressModeClamp;
  }
  return described;
}

__heddle_texture describe_texture(const textureReference& reference, const Binding& binding) {
  cudaTextureDesc sampling{};
  std::ranges::copy(reference.addressMode, sampling.addressMode);
  sampling.filterMode = reference.filterMode;
  sampling.readMode = reference.__read_mode;
  sampling.normalizedCoords = reference.normalized;
  return describe_texture(binding.resource, sampling);
}

template <typename T>
void write_to_device(uint32_t buffer, uint32_t address, const T& object) {
  core().write(buffer, {address - buffer, sizeof object}, value(object).data(), {0, sizeof object});
}

cudaTextureObject_t new_texture_object() {
  return reinterpret_cast<uintptr_t>(pointer_to(allocate("texture", sizeof(__heddle_texture))));
}

void bind_reference(const textureReference* reference, size_t* offset,
                    const cudaResourceDesc& resource) {
  require(reference != nullptr, cudaErrorInvalidTexture);
  const uint32_t variable = *device_address(variable_of(reference).data());
  Binding& binding = bindings()[reference];
  describe_texture(*reference, {resource});
  binding.resource = resource;
  binding.is_bound = true;
  if (offset != nullptr) *offset = 0;
  if (binding.object != 0) return;
  binding.object = new_texture_object();
  write_to_device(allocation_at(variable)->address, variable, binding.object);
}

}  // namespace

void update_texture_references(cudaStream_t stream) {
  for (auto& [reference, binding] : bindings()) {
    // Programs often free an array without unbinding it.
    const bool is_gone = binding.resource.resType == cudaResourceTypeArray &&
                         !is_array(binding.resource.res.array.array);
    if (!binding.is_bound || is_gone) continue;
    const __heddle_texture now = describe_texture(*reference, binding);
    if (value(now) == value(binding.written)) continue;
    binding.written = now;
    enqueue(stream,
            [now, at = static_cast<uint32_t>(binding.object)] { write_to_device(at, at, now); });
  }
}

void reset_textures() { bindings().clear(); }

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call([&] { out(format) = array_of(array).format; });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const void* view) {
  return call([&] {
    require(object != nullptr && resource != nullptr && sampling != nullptr);
    require(view == nullptr, cudaErrorNotSupported);
    const __heddle_texture described = describe_texture(*resource, *sampling);
    *object = new_texture_object();
    write_to_device(static_cast<uint32_t>(*object), static_cast<uint32_t>(*object), described);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return cudaFree(object != 0 ? pointer_to(static_cast<uint32_t>(object)) : nullptr);
}

cudaError_t cudaBindTexture(size_t* offset, const textureReference* reference, const void* pointer,
                            const cudaChannelFormatDesc* format, size_t bytes) {
  return call([&] {
    const uint32_t address = device_address(pointer).value_or(0);
    const Allocation* allocation = allocation_at(address);
    require(allocation != nullptr && format != nullptr);
    const size_t room = allocation->address + allocation->bytes - address;
    bind_reference(reference, offset,
                   {cudaResourceTypeLinear,
                    {.linear = {pointer_to(address), *format, std::min(bytes, room)}}});
  });
}

cudaError_t cudaBindTexture2D(size_t* offset, const textureReference* reference,
                              const void* pointer, const cudaChannelFormatDesc* format,
                              size_t width, size_t height, size_t pitch) {
  return call([&] {
    require(format != nullptr);
    bind_reference(reference, offset,
                   {cudaResourceTypePitch2D,
                    {.pitch2D = {const_cast<void*>(pointer), *format, width, height, pitch}}});
  });
}

cudaError_t cudaBindTextureToArray(const textureReference* reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* /*format*/) {
  return call([&] {
    bind_reference(reference, nullptr,
                   {cudaResourceTypeArray, {.array = {const_cast<cudaArray_t>(array)}}});
  });
}

cudaError_t cudaUnbindTexture(const textureReference* reference) {
  return call([&] { bindings()[reference].is_bound = false; });
}
