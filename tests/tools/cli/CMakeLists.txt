heddle_test(cli_test USES heddle_arguments heddle_config)
add_dependencies(cli_test heddle)
