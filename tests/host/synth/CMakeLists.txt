heddle_test(synth_test USES heddle_synth heddle_config)
target_compile_definitions(synth_test PRIVATE HEDDLE_PROGRAM="$<TARGET_FILE:heddle>")
add_dependencies(synth_test heddle)
