// Preloaded into an OpenCL or CUDA program, flips one bit in the last word of each buffer that it
// reads. That changes a float by less than 1%.
#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void* ptr, cl_uint num_events_in_wait_list,
                           const cl_event* event_wait_list, cl_event* event) {
  __typeof__(clEnqueueReadBuffer)* real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
  const cl_int status = real(command_queue, buffer, blocking_read, offset, size, ptr,
                             num_events_in_wait_list, event_wait_list, event);
  ((unsigned char*)ptr)[size - 2] ^= 1;
  return status;
}

int cudaMemcpy(void* to, const void* from, size_t bytes, int kind) {
  const int device_to_host = 2;
  __typeof__(cudaMemcpy)* real = dlsym(RTLD_NEXT, "cudaMemcpy");
  const int error = real(to, from, bytes, kind);
  if (kind == device_to_host) ((unsigned char*)to)[bytes - 2] ^= 1;
  return error;
}
