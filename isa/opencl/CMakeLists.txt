find_file(LIBCLC nvptx--.bc PATHS /usr/lib/clc REQUIRED)
add_subdirectory(translator)

heddle_library(heddle_opencl USES heddle_support)
target_compile_definitions(heddle_opencl PRIVATE HEDDLE_LIBCLC="${LIBCLC}")
add_dependencies(heddle_opencl heddle-translator heddle_builtins)
