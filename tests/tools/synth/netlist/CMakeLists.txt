# `./dev netlist` runs this; ctest does not.
add_executable(netlist_test EXCLUDE_FROM_ALL netlist_test.cpp)
heddle_target_defaults(netlist_test)
target_compile_definitions(netlist_test PRIVATE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(netlist_test PRIVATE
  heddle_config heddle_driver heddle_synth GTest::gtest_main GTest::gmock)
