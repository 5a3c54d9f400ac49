heddle_test(systemc_test USES heddle::systemc)
