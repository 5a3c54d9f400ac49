// Copies and fills. They take no simulated time, but keep their place in their stream.
#include "host/cuda/memory.h"
#include "host/cuda/mirrors.h"
#include "host/cuda/modules.h"
#include "host/cuda/streams.h"

namespace heddle::cuda {
namespace {

// Nothing for a function that returns only when it has done its work.
using Later = std::optional<cudaStream_t>;

// One end of a copy. Its rows count from `host` or, where that is null, from `buffer`.
struct Side {
  uint8_t* host = nullptr;
  Allocation buffer{};
  Rows rows{};
};

struct Box {
  const void* pointer = nullptr;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
};

Side side_of(const Box& box, const cudaExtent& extent, bool must_be_device) {
  require(box.pointer != nullptr);
  require(extent.height == 1 || box.row_pitch >= extent.width, cudaErrorInvalidPitchValue);
  Side side{.rows = {0, extent.width, extent.height, extent.depth, box.row_pitch, box.slice_pitch}};
  const std::optional<uint32_t> address = device_address(box.pointer);
  if (!address && must_be_device) {
    refuse(cudaErrorInvalidValue,
           fmt::format("a copy or a fill was given the host's pointer {} as one to device memory",
                       box.pointer));
  }
  if (address) {
    const Allocation* allocation = allocation_at(*address);
    const auto number = [](size_t count) { return static_cast<double>(count); };
    const double span = number(extent.width) + number(extent.height - 1) * number(box.row_pitch) +
                        number(extent.depth - 1) * number(box.slice_pitch);
    const uint32_t room =
        allocation != nullptr ? allocation->address + allocation->bytes - *address : 0;
    if (span > room) {
      refuse(cudaErrorInvalidValue,
             fmt::format("a copy or a fill covers {:.0f} bytes at {}, where only {} are allocated",
                         span, box.pointer, room));
    }
    side.buffer = *allocation;
  }
  if (address && mirror_at(box.pointer) == nullptr) {
    side.rows.start = *address - side.buffer.address;
  } else {
    side.host = static_cast<uint8_t*>(const_cast<void*>(box.pointer));
  }
  return side;
}

void move_bytes(const Side& to, const Side& from) {
  for (const Side& side : {to, from}) {
    if (!side.buffer.is_mirrored) continue;
    side.host != nullptr ? update_host_mirrors() : update_device_mirrors();
  }
  if (to.host != nullptr && from.host != nullptr) {
    for (size_t row = 0; row < to.rows.count(); ++row)
      std::memmove(to.host + to.rows.at(row), from.host + from.rows.at(row), to.rows.width);
  } else if (to.host != nullptr) {
    core().read(from.buffer.address, from.rows, to.host, to.rows);
  } else if (from.host != nullptr) {
    core().write(to.buffer.address, to.rows, from.host, from.rows);
  } else {
    core().copy(from.buffer.address, from.rows, to.buffer.address, to.rows);
  }
  if (to.host == nullptr && to.buffer.is_mirrored) note_device_writes();
}

bool is_empty(const cudaExtent& extent) {
  return std::min({extent.width, extent.height, extent.depth}) == 0;
}
bool is_pageable(const Side& side) { return side.host != nullptr && !side.buffer.is_mirrored; }

void copy_box(const Box& target, const Box& source, const cudaExtent& extent, cudaMemcpyKind kind,
              Later later) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  if (is_empty(extent)) return;
  const bool within = kind == cudaMemcpyDeviceToDevice;
  const Side to = side_of(target, extent, within || kind == cudaMemcpyHostToDevice);
  Side from = side_of(source, extent, within || kind == cudaMemcpyDeviceToHost);
  // The program may use memory that is not pinned again as soon as the call returns.
  if (!later || is_pageable(to)) {
    finish(later.value_or(nullptr));
    if (sticky_error() == cudaSuccess) move_bytes(to, from);
    return;
  }
  const auto staged =
      std::make_shared<std::vector<uint8_t>>(is_pageable(from) ? from.rows.bytes() : 0);
  if (is_pageable(from)) {
    const Side copy{.host = staged->data(),
                    .rows = {0, extent.width, extent.height, extent.depth, extent.width,
                             extent.width * extent.height}};
    move_bytes(copy, from);
    from = copy;
  }
  enqueue(*later, [to, from, staged] { move_bytes(to, from); });
}

cudaError_t fill_box(const Box& target, int byte, const cudaExtent& extent, cudaStream_t stream) {
  return call([&] {
    if (is_empty(extent)) return;
    enqueue(stream, [to = side_of(target, extent, true), byte] {
      std::vector<uint8_t> row(to.rows.width, static_cast<uint8_t>(byte));
      move_bytes(to, {.host = row.data(), .rows = {0, row.size(), to.rows.height, to.rows.depth}});
    });
  });
}

// From a place whose `x` counts bytes.
Box box_in(const cudaPitchedPtr& whole, const cudaPos& place) {
  const size_t slice = whole.pitch * whole.ysize;
  return {
      static_cast<const uint8_t*>(whole.ptr) + place.x + place.y * whole.pitch + place.z * slice,
      whole.pitch, slice};
}

Box box_in(cudaArray_const_t handle, const cudaPos& place) {
  const cudaArray& array = array_of(handle);
  const size_t pitch = array.extent.width * texel_bytes(array.format);
  return box_in({array.texels, pitch, pitch, array.extent.height}, place);
}

cudaError_t copy_3d(const cudaMemcpy3DParms* copy, Later later) {
  return call([&] {
    require(copy != nullptr);
    cudaArray_const_t array = copy->srcArray != nullptr ? copy->srcArray : copy->dstArray;
    const size_t unit = array != nullptr ? texel_bytes(array_of(array).format) : 1;
    const auto box = [&](cudaArray_const_t own, const cudaPitchedPtr& memory, const cudaPos& at) {
      return own != nullptr ? box_in(own, {at.x * unit, at.y, at.z}) : box_in(memory, at);
    };
    copy_box(box(copy->dstArray, copy->dstPtr, copy->dstPos),
             box(copy->srcArray, copy->srcPtr, copy->srcPos),
             {copy->extent.width * unit, copy->extent.height, copy->extent.depth}, copy->kind,
             later);
  });
}

Box box_in(const void* symbol, size_t offset, size_t bytes) {
  const std::span<uint8_t> variable = variable_of(symbol);
  if (offset > variable.size() || bytes > variable.size() - offset) {
    refuse(cudaErrorInvalidValue,
           fmt::format("a copy covers {} bytes at offset {} of a variable that has {}", bytes,
                       offset, variable.size()));
  }
  return {variable.data() + offset};
}

}  // namespace
}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return call([&] { copy_box({to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind, {}); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return call(
      [&] { copy_box({to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind, stream); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) { return copy_3d(copy, {}); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return copy_3d(copy, stream);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return cudaMemcpy2DToArray(to, x, y, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return cudaMemcpy2DFromArray(to, bytes, from, x, y, bytes, 1, kind);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return call(
      [&] { copy_box(box_in(to, {x, y, 0}), {from, pitch}, {width, height, 1}, kind, {}); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return call(
      [&] { copy_box({to, pitch}, box_in(from, {x, y, 0}), {width, height, 1}, kind, {}); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return call([&] { copy_box(box_in(symbol, offset, bytes), {from}, {bytes, 1, 1}, kind, {}); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return call(
      [&] { copy_box(box_in(symbol, offset, bytes), {from}, {bytes, 1, 1}, kind, stream); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return call([&] { copy_box({to}, box_in(symbol, offset, bytes), {bytes, 1, 1}, kind, {}); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] { copy_box({to}, box_in(symbol, offset, bytes), {bytes, 1, 1}, kind, stream); });
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return fill_box({to}, byte, {bytes, 1, 1}, stream);
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  return cudaMemset2D(to, bytes, byte, bytes, 1);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill_box({to, pitch}, byte, {width, height, 1}, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  return cudaMemset3D({to, pitch, width, height}, byte, {width, height, 1});
}

// Unlike one of device memory, a fill of pinned or managed memory has ended when this returns.
cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent extent) {
  const cudaError_t error = fill_box(box_in(to, {0, 0, 0}), byte, extent, nullptr);
  if (error != cudaSuccess) return error;
  return call([&] {
    if (mirror_at(to.ptr) != nullptr) finish(nullptr);
  });
}
