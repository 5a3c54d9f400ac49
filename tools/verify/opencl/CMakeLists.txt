find_package(OpenCL REQUIRED)

# PoCL loads an LLVM of its own and can crash or hang, so it gets a process of its own.
add_executable(heddle-pocl pocl/main.cpp)
heddle_target_defaults(heddle-pocl)
target_compile_definitions(heddle-pocl PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(heddle-pocl PRIVATE heddle_support OpenCL::OpenCL)
set_target_properties(heddle-pocl PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/heddle)
install(TARGETS heddle-pocl DESTINATION libexec/heddle)

heddle_library(heddle_verify_opencl USES heddle_driver)
add_dependencies(heddle_verify_opencl heddle-pocl)
