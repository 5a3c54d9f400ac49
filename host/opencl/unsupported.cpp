// The entry points of what the device lacks: sharing with graphics APIs, and
// later versions of OpenCL. A loader calls whatever the table holds, so none may be null.
#include "host/opencl/events.h"

namespace heddle::icd {
namespace {

template <typename T>
void check_first(T /*no handle*/) {}
void check_first(cl_context context) { find<ClContext>(context); }
void check_first(cl_command_queue queue) { find<ClQueue>(queue); }
void check_first(cl_device_id device) { find<ClDevice>(device); }

template <cl_int code, typename Result, typename First, typename... Rest>
Result refused(First first, Rest... rest) {
  [[maybe_unused]] const cl_int error = guarded([&] {
    check_first(first);
    throw Refusal{code};
  });
  if constexpr (std::is_same_v<Result, cl_int>) {
    return error;
  } else {
    const auto last = std::get<sizeof...(Rest) - 1>(std::tuple(rest...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) set_if_asked(last, error);
    return Result();
  }
}

template <cl_int code, typename Result, typename... Parameters>
void refuse_one(Result (*&slot)(Parameters...)) {
  slot = refused<code, Result, Parameters...>;
}

// The headers give Direct3D's entry points no type here, and no loader on Linux exports them.
template <cl_int code>
void refuse_one(void*& slot) {
  slot = reinterpret_cast<void*>(refused<code, cl_int, void*>);
}

template <cl_int code, typename... Slots>
void refuse(Slots&... slots) {
  (refuse_one<code>(slots), ...);
}

}  // namespace

void add_unsupported(cl_icd_dispatch& table) {
  cl_icd_dispatch& t = table;
  refuse<CL_INVALID_OPERATION>(t.clEnqueueNativeKernel);
  refuse<CL_INVALID_MEM_OBJECT>(t.clGetPipeInfo);
  refuse<CL_INVALID_VALUE>(t.clCreateSubDevices, t.clCreateSubDevicesEXT,
                           t.clCreateProgramWithBuiltInKernels);

  refuse<CL_INVALID_CONTEXT>(t.clCreateFromGLBuffer, t.clCreateFromGLTexture,
                             t.clCreateFromGLTexture2D, t.clCreateFromGLTexture3D,
                             t.clCreateFromGLRenderbuffer, t.clEnqueueAcquireGLObjects,
                             t.clEnqueueReleaseGLObjects, t.clCreateEventFromGLsyncKHR);
  refuse<CL_INVALID_GL_OBJECT>(t.clGetGLObjectInfo, t.clGetGLTextureInfo);
  refuse<CL_INVALID_OPERATION>(t.clGetGLContextInfoKHR, t.clCreateFromEGLImageKHR,
                               t.clEnqueueAcquireEGLObjectsKHR, t.clEnqueueReleaseEGLObjectsKHR,
                               t.clCreateEventFromEGLSyncKHR);
  refuse<CL_INVALID_OPERATION>(
      t.clGetDeviceIDsFromD3D10KHR, t.clCreateFromD3D10BufferKHR, t.clCreateFromD3D10Texture2DKHR,
      t.clCreateFromD3D10Texture3DKHR, t.clEnqueueAcquireD3D10ObjectsKHR,
      t.clEnqueueReleaseD3D10ObjectsKHR, t.clGetDeviceIDsFromD3D11KHR, t.clCreateFromD3D11BufferKHR,
      t.clCreateFromD3D11Texture2DKHR, t.clCreateFromD3D11Texture3DKHR,
      t.clEnqueueAcquireD3D11ObjectsKHR, t.clEnqueueReleaseD3D11ObjectsKHR,
      t.clGetDeviceIDsFromDX9MediaAdapterKHR, t.clCreateFromDX9MediaSurfaceKHR,
      t.clEnqueueAcquireDX9MediaSurfacesKHR, t.clEnqueueReleaseDX9MediaSurfacesKHR);

  refuse<CL_INVALID_OPERATION>(
      t.clCreatePipe, t.clSVMAlloc, t.clSVMFree, t.clEnqueueSVMFree, t.clEnqueueSVMMemcpy,
      t.clEnqueueSVMMemFill, t.clEnqueueSVMMap, t.clEnqueueSVMUnmap, t.clEnqueueSVMMigrateMem,
      t.clSetKernelArgSVMPointer, t.clSetKernelExecInfo, t.clCreateSamplerWithProperties,
      t.clCloneKernel, t.clCreateProgramWithIL, t.clGetDeviceAndHostTimer, t.clGetHostTimer,
      t.clSetDefaultDeviceCommandQueue, t.clSetProgramReleaseCallback,
      t.clSetProgramSpecializationConstant, t.clCreateBufferWithProperties,
      t.clCreateImageWithProperties, t.clSetContextDestructorCallback);
}

}  // namespace heddle::icd
