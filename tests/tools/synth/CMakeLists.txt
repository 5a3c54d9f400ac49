heddle_test(synth_test USES heddle_synth heddle_config)
add_dependencies(synth_test heddle)
