add_library(faulty_reads MODULE faulty_reads.c)
heddle_target_defaults(faulty_reads)
target_compile_definitions(faulty_reads PRIVATE CL_TARGET_OPENCL_VERSION=120)

heddle_test(workloads_test USES heddle_support
  ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl)
target_compile_definitions(workloads_test PRIVATE
  FAULTY_READS="$<TARGET_FILE:faulty_reads>"
  WORKLOAD_FOLDER="$<TARGET_FILE_DIR:workload_atax>")
add_dependencies(workloads_test heddle workloads faulty_reads)
