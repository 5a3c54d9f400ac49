find_library(SYSTEMC_LIBRARY systemc REQUIRED)

# Debian builds SystemC as C++17, and C++20 code links with it only if it says so.
add_library(heddle_systemc_settings INTERFACE)
target_compile_definitions(heddle_systemc_settings INTERFACE
  SC_CPLUSPLUS=201703L SC_INCLUDE_DYNAMIC_PROCESSES=)
target_link_libraries(heddle_systemc_settings INTERFACE ${SYSTEMC_LIBRARY})

heddle_library(heddle_tlm USES heddle_testbench heddle_gpu heddle_systemc_settings)

add_library(heddle_systemc_device MODULE standalone/device.cpp)
heddle_target_defaults(heddle_systemc_device)
target_link_libraries(heddle_systemc_device PRIVATE heddle_tlm)
# Where the program has a function too, it is the program's that counts, since plugins are known there.
target_link_options(heddle_systemc_device PRIVATE LINKER:--no-undefined)
set_target_properties(heddle_systemc_device PROPERTIES
  PREFIX "" OUTPUT_NAME systemc-device LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/heddle)
