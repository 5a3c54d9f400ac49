heddle_test(emulator_test USES heddle_emulator)
