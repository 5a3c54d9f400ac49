heddle_test(kernels_test USES heddle_verify heddle_config mpfr)
