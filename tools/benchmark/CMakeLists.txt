add_library(heddle_benchmark_kernels STATIC workloads.cpp)
heddle_target_defaults(heddle_benchmark_kernels)
target_link_libraries(heddle_benchmark_kernels PUBLIC heddle_driver)
target_compile_definitions(heddle_benchmark_kernels PRIVATE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(heddle_benchmark main.cpp figures.cpp language.cpp whole_gpu.cpp)
heddle_target_defaults(heddle_benchmark)
target_link_libraries(heddle_benchmark PRIVATE heddle_benchmark_kernels heddle_service heddle_gpu heddle_config)
target_compile_definitions(heddle_benchmark PRIVATE
  HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HEDDLE_PROGRAM="$<TARGET_FILE:heddle>"
  NBODY="$<TARGET_FILE:workload_nbody>")
add_dependencies(heddle_benchmark heddle workload_nbody)
set_target_properties(heddle_benchmark PROPERTIES
  OUTPUT_NAME heddle-benchmark RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
