// The commands that move rows of bytes, which buffers and images share. They take no device time.
#pragma once

#include "host/opencl/buffers.h"
#include "host/opencl/events.h"

namespace heddle::icd {

// Checks a box as clEnqueueReadBufferRect takes one. A pitch of 0 leaves no gap.
Rows rectangle(const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch);
// Refuses an image.
const Ref<ClBuffer>& plain(const Ref<ClBuffer>& buffer);

Command transfer(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
                 cl_bool blocking, const Rows& in_buffer, const Rows& on_host, void* into);
Command transfer(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
                 cl_bool blocking, const Rows& in_buffer, const Rows& on_host, const void* from);
// The two need only have the same number of bytes.
Command copy(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& source,
             const Ref<ClBuffer>& target, const Rows& in_source, const Rows& in_target);
// The width is a multiple of the pattern's size.
Command fill(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
             const Rows& in_buffer, std::vector<uint8_t> pattern);
// Sets `view` to where the first row will be.
Command map(const Ref<ClQueue>& queue, cl_command_type type, const Ref<ClBuffer>& buffer,
            cl_bool blocking, cl_map_flags flags, const Rows& in_buffer, void*& view);

}  // namespace heddle::icd
