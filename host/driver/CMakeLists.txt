heddle_library(heddle_driver USES heddle_emulator heddle_testbench heddle_opencl
               $<TARGET_NAME_IF_EXISTS:heddle_finalizer> $<TARGET_NAME_IF_EXISTS:heddle_gpu>)
# Lets the emulator link in a tree that has no generator.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/gen/gpu/CMakeLists.txt)
  file(CONFIGURE OUTPUT no_generator.cpp CONTENT [[
#include "gen/gpu/generate.h"
#include "isa/support/error.h"
std::vector<heddle::VerilogFile> heddle::generate_verilog(const Config&) {
  fail(Status::failure, "this build has no generator; use the emulator");
}
]])
  target_sources(heddle_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_generator.cpp)
endif()
