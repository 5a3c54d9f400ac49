find_package(verilator REQUIRED HINTS $ENV{VERILATOR_ROOT})

# A library of its own, so that our warnings do not apply to Verilator's code.
add_library(cells_model STATIC)
file(GLOB cells CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.v)
verilate(cells_model SOURCES cells_top.v ${cells} TOP_MODULE cells_top VERILATOR_ARGS -Wall)
set_target_properties(cells_model PROPERTIES SYSTEM ON EXPORT_COMPILE_COMMANDS OFF)

heddle_test(rtl_test USES cells_model heddle_cells)
