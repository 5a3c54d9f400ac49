heddle_test(verify_test USES heddle_verify heddle_config)
add_dependencies(verify_test heddle)
