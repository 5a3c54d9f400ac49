heddle_test(example_test USES heddle_driver heddle_config ${CMAKE_DL_LIBS})
add_dependencies(example_test heddle)
