#include "host/opencl/buffers.h"

#include <bit>
#include <ranges>

#include "host/service/client.h"

namespace heddle::icd {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags placement =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  require((flags & ~allowed) == 0 && std::popcount(flags & kernel_access) <= 1 &&
              std::popcount(flags & host_access) <= 1 &&
              (!uses_host || (flags & placement) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE);
}

// A sub-buffer may narrow its parent's access, and inherits what it leaves open.
cl_mem_flags narrowed(cl_mem_flags parent, cl_mem_flags flags) {
  check_flags(flags, kernel_access | host_access);
  const auto part = [&](cl_mem_flags mask, bool allowed) {
    if ((flags & mask) == 0) return parent & mask;
    require(allowed || (flags & mask) == (parent & mask), CL_INVALID_VALUE);
    return flags & mask;
  };
  return part(kernel_access, (parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)) == 0) |
         part(host_access, (parent & host_access) == 0 || (flags & CL_MEM_HOST_NO_ACCESS) != 0) |
         (parent & placement);
}

Ref<ClBuffer> create_sub_buffer(const Ref<ClBuffer>& parent, cl_mem_flags flags,
                                cl_buffer_create_type type, const void* description) {
  require(parent->parent == nullptr && !parent->image, CL_INVALID_MEM_OBJECT);
  require(type == CL_BUFFER_CREATE_TYPE_REGION && description != nullptr, CL_INVALID_VALUE);
  const auto [origin, size] = *static_cast<const cl_buffer_region*>(description);
  Ref<ClBuffer> buffer = part_of(parent, flags, origin, size);
  require(origin <= parent->size && size <= parent->size - origin, CL_INVALID_VALUE);
  require(size > 0, CL_INVALID_BUFFER_SIZE);
  require(origin % buffer_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  return buffer;
}

void set_destructor(const Ref<ClBuffer>& buffer, ClBuffer::Destructor function, void* data) {
  require(function != nullptr, CL_INVALID_VALUE);
  buffer->destructors.emplace_back(function, data);
}

Info buffer_info(const Ref<ClBuffer>& buffer, cl_mem_info name) {
  switch (name) {
    case CL_MEM_TYPE:
      return Info::of<cl_mem_object_type>(buffer->image ? buffer->image->type
                                                        : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return Info::of<cl_mem_flags>(buffer->flags);
    case CL_MEM_SIZE:
      return Info::of<size_t>(buffer->size);
    case CL_MEM_HOST_PTR:
      if ((buffer->flags & CL_MEM_USE_HOST_PTR) == 0) return Info::of<void*>(nullptr);
      return Info::of<void*>(buffer->storage->host_view() + buffer->origin);
    case CL_MEM_MAP_COUNT:
      return Info::of<cl_uint>(static_cast<cl_uint>(buffer->mappings.size()));
    case CL_MEM_REFERENCE_COUNT:
      return Info::of<cl_uint>(buffer->references());
    case CL_MEM_CONTEXT:
      return Info::of<cl_context>(buffer->context->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return Info::of<cl_mem>(buffer->parent ? buffer->parent->handle() : nullptr);
    case CL_MEM_OFFSET:
      return Info::of<size_t>(buffer->image ? 0 : buffer->origin);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

}  // namespace

Ref<ClBuffer> create_buffer(const Ref<ClContext>& context, cl_mem_flags flags, size_t size,
                            void* host_pointer) {
  check_flags(flags, kernel_access | host_access | placement);
  require(size > 0, CL_INVALID_BUFFER_SIZE);
  if (size > max_buffer_bytes()) {
    context->refuse(CL_INVALID_BUFFER_SIZE,
                    fmt::format("a buffer of {} bytes is over the limit of {}; use less, or get "
                                "more (memory.size_mib, or a board's RAM)",
                                size, max_buffer_bytes()));
  }
  const bool uses = (flags & CL_MEM_USE_HOST_PTR) != 0;
  const bool copies = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  require((uses || copies) == (host_pointer != nullptr), CL_INVALID_HOST_PTR);

  auto* bytes = static_cast<uint8_t*>(host_pointer);
  Ref<Storage> storage;
  try {
    const Unlocked unlocked;
    storage = std::make_shared<Storage>(size, uses ? bytes : nullptr);
    if (copies) storage->write({0, size}, bytes, {0, size});
  } catch (const Error& error) {
    context->notify(error.what());
    throw Refusal{CL_MEM_OBJECT_ALLOCATION_FAILURE};
  }
  const auto buffer = std::make_shared<ClBuffer>();
  buffer->context = context;
  buffer->storage = storage;
  buffer->size = size;
  buffer->flags = flags == 0 ? CL_MEM_READ_WRITE : flags;
  return buffer;
}

Ref<ClBuffer> part_of(const Ref<ClBuffer>& parent, cl_mem_flags flags, size_t origin, size_t size) {
  const auto part = std::make_shared<ClBuffer>();
  part->flags = narrowed(parent->flags, flags);
  part->context = parent->context;
  part->parent = parent;
  part->storage = parent->storage;
  part->origin = parent->origin + origin;
  part->size = size;
  return part;
}

Storage::Storage(size_t size, uint8_t* home)
    : size_(size), home_(home), address_(core().allocate("cl_mem", static_cast<uint32_t>(size))) {}

Storage::~Storage() { core().release(address_); }

void Storage::upload() {
  const std::scoped_lock lock(upload_mutex_);
  if (home_ != nullptr && !uploaded_) core().write(address_, {0, size_}, home_, {0, size_});
  uploaded_ = true;
}

void Storage::read(const Rows& rows, uint8_t* memory, const Rows& on_host) {
  upload();
  core().read(address_, rows, memory, on_host);
}

void Storage::write(const Rows& rows, const uint8_t* memory, const Rows& on_host) {
  upload();
  core().write(address_, rows, memory, on_host);
}

uint8_t* Storage::host_view() {
  if (home_ != nullptr) return home_;
  if (!view_) view_.reset(std::aligned_alloc(buffer_alignment, round_up(size_, buffer_alignment)));
  require(view_ != nullptr, CL_MAP_FAILURE);
  return static_cast<uint8_t*>(view_.get());
}

ClBuffer::~ClBuffer() {
  for (const auto& [function, data] : destructors | std::views::reverse) {
    Call::defer(std::bind_front(function, handle(), data));
  }
}

void add_buffers(cl_icd_dispatch& table) {
  table.clCreateBuffer = entry<create_buffer>;
  table.clCreateSubBuffer = entry<create_sub_buffer>;
  table.clRetainMemObject = entry<retain<ClBuffer>>;
  table.clReleaseMemObject = entry<release<ClBuffer>>;
  table.clSetMemObjectDestructorCallback = entry<set_destructor>;
  table.clGetMemObjectInfo = entry<buffer_info>;
}

}  // namespace heddle::icd
