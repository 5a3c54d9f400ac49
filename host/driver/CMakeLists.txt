heddle_library(heddle_driver USES heddle_emulator heddle_finalizer heddle_gpu heddle_opencl
               heddle_testbench)
