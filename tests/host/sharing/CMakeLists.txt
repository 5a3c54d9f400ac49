add_executable(two_queues two_queues.c)
heddle_target_defaults(two_queues)
target_link_libraries(two_queues PRIVATE opencl_loader)

heddle_test(sharing_test USES heddle_verify heddle_config)
target_compile_definitions(sharing_test PRIVATE
  TWO_QUEUES="$<TARGET_FILE:two_queues>"
  CARELESS_HOST="$<TARGET_FILE:careless_host>")
add_dependencies(sharing_test heddle two_queues careless_host)
