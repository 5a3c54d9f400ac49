heddle_test(opencl_test USES heddle_opencl)
