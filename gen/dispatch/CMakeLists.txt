# Three units have an enum State, whose name shows in the Verilog.
heddle_library(heddle_dispatch USES heddle_policies ALONE packet_processor.cpp warp_starter.cpp)
