heddle_test(tb_test USES heddle_testbench)
