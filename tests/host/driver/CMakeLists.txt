heddle_test(driver_test USES heddle_driver heddle_config)
