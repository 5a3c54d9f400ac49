heddle_test(simulators_test USES heddle_driver heddle_config heddle_icarus)
target_compile_definitions(simulators_test PRIVATE 
  HEDDLE_PLATFORM="$<TARGET_FILE:heddle-platform>" HEDDLE_WORKLOAD="$<TARGET_FILE:workload_atax>")
add_dependencies(simulators_test heddle heddle-platform workload_atax)
