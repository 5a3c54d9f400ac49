heddle_library(heddle_driver USES heddle_emulator heddle_finalizer heddle_gpu heddle_opencl
               heddle_testbench)
find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED)
target_include_directories(heddle_driver SYSTEM PRIVATE ${OPENCL_HEADERS})
target_compile_definitions(heddle_driver PRIVATE CL_TARGET_OPENCL_VERSION=300)
