heddle_test(sweep_test USES heddle_sweep)
add_dependencies(sweep_test heddle workloads)
