find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

heddle_library(heddle_synth USES heddle_gpu heddle_model nlohmann_json::nlohmann_json Threads::Threads)
set(fpga ${PROJECT_SOURCE_DIR}/fpga)
file(GLOB verilog CONFIGURE_DEPENDS ${fpga}/*.v ${fpga}/ulx3s/*.v)
heddle_embed(heddle_synth board_files ${verilog})
heddle_embed(heddle_synth board_pins ${fpga}/ulx3s/ulx3s.lpf)
