#include "host/opencl/transfers.h"

#include <bit>

#include "host/service/client.h"

namespace heddle::icd {
namespace {

constexpr cl_mem_flags host_cannot_read = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_cannot_write = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

// a × b + c
size_t multiply_add(size_t a, size_t b, size_t c) {
  size_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result),
          CL_INVALID_VALUE);
  return result;
}

// Checks rows of a buffer, and returns them as rows of its storage.
Rows within(const Ref<ClQueue>& queue, const Ref<ClBuffer>& buffer, Rows rows) {
  require(buffer->context == queue->context, CL_INVALID_CONTEXT);
  const size_t last = rows.at(rows.count() - 1);
  require(rows.width > 0 && last <= buffer->size && rows.width <= buffer->size - last,
          CL_INVALID_VALUE);
  rows.start += buffer->origin;
  return rows;
}

bool overlap(const Rows& one, const Rows& other) {
  for (size_t i = 0, j = 0; i < one.count() && j < other.count();) {
    if (one.at(i) + one.width <= other.at(j)) {
      ++i;
    } else if (other.at(j) + other.width <= one.at(i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

template <cl_command_type type, typename Void>
Command transfer_range(const Ref<ClQueue>& queue, const Ref<ClBuffer>& buffer, cl_bool blocking,
                       size_t offset, size_t size, Void* pointer) {
  return transfer(queue, type, plain(buffer), blocking, {offset, size}, {0, size}, pointer);
}

template <cl_command_type type, typename Void>
Command transfer_rectangle(const Ref<ClQueue>& queue, const Ref<ClBuffer>& buffer, cl_bool blocking,
                           const size_t* buffer_origin, const size_t* host_origin,
                           const size_t* region, size_t buffer_row_pitch, size_t buffer_slice_pitch,
                           size_t host_row_pitch, size_t host_slice_pitch, Void* pointer) {
  return transfer(queue, type, plain(buffer), blocking,
                  rectangle(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch),
                  rectangle(host_origin, region, host_row_pitch, host_slice_pitch), pointer);
}

Command copy_range(const Ref<ClQueue>& queue, const Ref<ClBuffer>& source,
                   const Ref<ClBuffer>& target, size_t from, size_t to, size_t size) {
  return copy(queue, CL_COMMAND_COPY_BUFFER, plain(source), plain(target), {from, size},
              {to, size});
}

Command copy_rectangle(const Ref<ClQueue>& queue, const Ref<ClBuffer>& source,
                       const Ref<ClBuffer>& target, const size_t* source_origin,
                       const size_t* target_origin, const size_t* region, size_t source_row_pitch,
                       size_t source_slice_pitch, size_t target_row_pitch,
                       size_t target_slice_pitch) {
  const Rows from = rectangle(source_origin, region, source_row_pitch, source_slice_pitch);
  const Rows to = rectangle(target_origin, region, target_row_pitch, target_slice_pitch);
  require(source != target || from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch,
          CL_INVALID_VALUE);
  return copy(queue, CL_COMMAND_COPY_BUFFER_RECT, plain(source), plain(target), from, to);
}

Command fill_range(const Ref<ClQueue>& queue, const Ref<ClBuffer>& buffer, const void* pattern,
                   size_t pattern_size, size_t offset, size_t size) {
  require(pattern != nullptr && std::has_single_bit(pattern_size) &&
              pattern_size <= buffer_alignment && (offset | size) % pattern_size == 0,
          CL_INVALID_VALUE);
  const auto* first = static_cast<const uint8_t*>(pattern);
  return fill(queue, CL_COMMAND_FILL_BUFFER, plain(buffer), {offset, size},
              {first, first + pattern_size});
}

void* map_range(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                size_t offset, size_t size, cl_uint count, const cl_event* wait_list,
                cl_event* event, cl_int* error) {
  void* result = nullptr;
  set_if_asked(error, guarded([&] {
                 const Ref<ClQueue> its_queue = find<ClQueue>(queue);
                 void* view = nullptr;
                 enqueue(map(its_queue, CL_COMMAND_MAP_BUFFER, plain(find<ClBuffer>(buffer)),
                             blocking, flags, {offset, size}, view),
                         count, wait_list, event);
                 result = view;
               }));
  return result;
}

Command unmap(const Ref<ClQueue>& queue, const Ref<ClBuffer>& buffer, void* view) {
  require(buffer->context == queue->context, CL_INVALID_CONTEXT);
  const auto found = buffer->mappings.find(view);
  require(found != buffer->mappings.end(), CL_INVALID_VALUE);
  const auto action = [=, mapping = found->second, whole = buffer->storage->host_view()] {
    if (mapping.written) buffer->storage->write(mapping.rows, whole, mapping.rows);
    return no_time;
  };
  return {queue, CL_COMMAND_UNMAP_MEM_OBJECT, action, false,
          [=] { buffer->mappings.erase(found); }};
}

// Buffers never leave the one device.
Command migrate(const Ref<ClQueue>& queue, cl_uint count, const cl_mem* buffers,
                cl_mem_migration_flags flags) {
  require(count > 0 && buffers != nullptr, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; ++i) {
    require(find<ClBuffer>(buffers[i])->context == queue->context, CL_INVALID_CONTEXT);
  }
  require(flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
          CL_INVALID_VALUE);
  return {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS};
}

}  // namespace

Rows rectangle(const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch) {
  require(origin != nullptr && region != nullptr, CL_INVALID_VALUE);
  require(region[0] > 0 && region[1] > 0 && region[2] > 0, CL_INVALID_VALUE);
  if (row_pitch == 0) row_pitch = region[0];
  const size_t least_slice = multiply_add(region[1], row_pitch, 0);
  if (slice_pitch == 0) slice_pitch = least_slice;
  require(row_pitch >= region[0] && slice_pitch >= least_slice && slice_pitch % row_pitch == 0,
          CL_INVALID_VALUE);
  const size_t start =
      multiply_add(origin[2], slice_pitch, multiply_add(origin[1], row_pitch, origin[0]));
  multiply_add(region[2], slice_pitch, start);  // So no place within it overflows.
  return {start, region[0], region[1], region[2], row_pitch, slice_pitch};
}

const Ref<ClBuffer>& plain(const Ref<ClBuffer>& buffer) {
  require(!buffer->image, CL_INVALID_MEM_OBJECT);
  return buffer;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

Command transfer(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
                 cl_bool blocking, const Rows& in_buffer, const Rows& on_host, void* into) {
  const Rows rows = within(queue, buffer, in_buffer);
  require(into != nullptr, CL_INVALID_VALUE);
  require((buffer->flags & host_cannot_read) == 0, CL_INVALID_OPERATION);
  const auto action = [=] {
    buffer->storage->read(rows, static_cast<uint8_t*>(into), on_host);
    return no_time;
  };
  return {queue, type, action, blocking != CL_FALSE};
}

Command transfer(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
                 cl_bool blocking, const Rows& in_buffer, const Rows& on_host, const void* from) {
  const Rows rows = within(queue, buffer, in_buffer);
  require(from != nullptr, CL_INVALID_VALUE);
  require((buffer->flags & host_cannot_write) == 0, CL_INVALID_OPERATION);
  const auto action = [=] {
    buffer->storage->write(rows, static_cast<const uint8_t*>(from), on_host);
    return no_time;
  };
  return {queue, type, action, blocking != CL_FALSE};
}

Command copy(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& source,
             const Ref<ClBuffer>& target, const Rows& in_source, const Rows& in_target) {
  const Rows from = within(queue, source, in_source);
  const Rows to = within(queue, target, in_target);
  require(source->storage != target->storage || !overlap(from, to), CL_MEM_COPY_OVERLAP);
  const auto action = [=] {
    source->storage->upload();
    target->storage->upload();
    core().copy(source->storage->address(), from, target->storage->address(), to);
    return no_time;
  };
  return {queue, type, action};
}

Command fill(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
             const Rows& in_buffer, std::vector<uint8_t> pattern) {
  const Rows rows = within(queue, buffer, in_buffer);
  while (pattern.size() < 4096) {
    const std::vector<uint8_t> again = pattern;
    pattern.insert(pattern.end(), again.begin(), again.end());
  }
  const auto action = [=] {
    // With no pitch, every row on the host is the pattern.
    buffer->storage->write(rows, pattern.data(), {0, pattern.size()});
    return no_time;
  };
  return {queue, type, action};
}

Command map(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
            cl_bool blocking, cl_map_flags flags, const Rows& in_buffer, void*& view) {
  const Rows rows = within(queue, buffer, in_buffer);
  const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
  require(discards || flags <= (CL_MAP_READ | CL_MAP_WRITE), CL_INVALID_VALUE);
  const bool writes = flags != CL_MAP_READ;
  const cl_mem_flags forbidding =
      ((flags & CL_MAP_READ) != 0 ? host_cannot_read : 0) | (writes ? host_cannot_write : 0);
  require((buffer->flags & forbidding) == 0, CL_INVALID_OPERATION);
  uint8_t* whole = buffer->storage->host_view();
  view = whole + rows.start;
  const auto action = [=] {
    buffer->storage->upload();
    if (!discards) buffer->storage->read(rows, whole, rows);
    return no_time;
  };
  const auto accepted = [=] { buffer->mappings.insert({whole + rows.start, {rows, writes}}); };
  return {queue, type, action, blocking != CL_FALSE, accepted};
}

void add_transfers(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer = entry<transfer_range<CL_COMMAND_READ_BUFFER, void>>;
  table.clEnqueueWriteBuffer = entry<transfer_range<CL_COMMAND_WRITE_BUFFER, const void>>;
  table.clEnqueueReadBufferRect = entry<transfer_rectangle<CL_COMMAND_READ_BUFFER_RECT, void>>;
  table.clEnqueueWriteBufferRect =
      entry<transfer_rectangle<CL_COMMAND_WRITE_BUFFER_RECT, const void>>;
  table.clEnqueueCopyBuffer = entry<copy_range>;
  table.clEnqueueCopyBufferRect = entry<copy_rectangle>;
  table.clEnqueueFillBuffer = entry<fill_range>;
  table.clEnqueueMapBuffer = map_range;
  table.clEnqueueUnmapMemObject = entry<unmap>;
  table.clEnqueueMigrateMemObjects = entry<migrate>;
}

}  // namespace heddle::icd
