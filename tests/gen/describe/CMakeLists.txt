heddle_test(describe_test USES heddle_describe)
