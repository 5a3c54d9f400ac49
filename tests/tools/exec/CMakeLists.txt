find_package(Threads REQUIRED)

add_executable(careless_host careless_host.c)
heddle_target_defaults(careless_host)
target_link_libraries(careless_host PRIVATE opencl_loader)

heddle_test(exec_test USES heddle_serial heddle_config Threads::Threads)
target_sources(exec_test PRIVATE ../../fpga/simulated_board.cpp)
target_compile_definitions(exec_test PRIVATE
  CARELESS_HOST="$<TARGET_FILE:careless_host>")
add_dependencies(exec_test heddle careless_host)
