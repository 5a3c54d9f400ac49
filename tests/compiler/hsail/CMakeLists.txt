heddle_test(hsail_test USES heddle_finalizer)
