heddle_library(heddle_driver USES heddle_emulator $<TARGET_NAME_IF_EXISTS:heddle_finalizer>
               $<TARGET_NAME_IF_EXISTS:heddle_opencl>)
