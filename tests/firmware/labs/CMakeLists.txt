heddle_test(labs_test USES heddle_support)
add_dependencies(labs_test heddle)
