heddle_test(sweep_test USES heddle_sweep)
target_compile_definitions(sweep_test PRIVATE HEDDLE_PROGRAM="$<TARGET_FILE:heddle>")
add_dependencies(sweep_test heddle workloads)
