heddle_test(config_test USES heddle_config)
