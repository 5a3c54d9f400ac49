heddle_test(cli_test USES heddle_arguments heddle_config)
target_compile_definitions(cli_test PRIVATE HEDDLE_PROGRAM="$<TARGET_FILE:heddle>")
add_dependencies(cli_test heddle)
