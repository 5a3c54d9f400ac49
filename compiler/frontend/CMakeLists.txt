heddle_library(heddle_opencl USES heddle_finalizer heddle_isa)
target_compile_definitions(heddle_opencl PRIVATE HEDDLE_LLVM_VERSION="${llvm_version}"
                                                 HEDDLE_CLANG="${HEDDLE_CLANG}")
add_dependencies(heddle_opencl heddle-translator heddle_builtins)
