heddle_test(hdl_test USES heddle_hdl heddle_support)
