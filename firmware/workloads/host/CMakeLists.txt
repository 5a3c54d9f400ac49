find_package(OpenCL REQUIRED)

heddle_library(workload_host USES OpenCL::OpenCL ALONE device.cpp)
target_compile_definitions(workload_host PUBLIC CL_TARGET_OPENCL_VERSION=120)
