heddle_test(support_test USES heddle_support)
