heddle_test(waves_test USES heddle_waves heddle_config)
add_dependencies(waves_test heddle)
