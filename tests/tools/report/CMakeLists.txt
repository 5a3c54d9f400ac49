heddle_test(report_test USES heddle_report heddle_config)
target_compile_definitions(report_test PRIVATE
  ATAX="$<TARGET_FILE:workload_atax>"
  TWO_QUEUES="$<TARGET_FILE:two_queues>")
add_dependencies(report_test heddle workload_atax two_queues)
