heddle_test(example_test USES heddle_driver heddle_config ${CMAKE_DL_LIBS})
target_compile_definitions(example_test PRIVATE HEDDLE_PROGRAM="$<TARGET_FILE:heddle>")
add_dependencies(example_test heddle)
