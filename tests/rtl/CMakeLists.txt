find_package(verilator REQUIRED HINTS $ENV{VERILATOR_ROOT})

# A library of its own, so that our warnings do not apply to Verilator's code. Verilator finds the
# cells by name: with a list of files, adding one would break every existing build folder.
add_library(cells_model STATIC)
verilate(cells_model SOURCES cells_top.v INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/rtl VERILATOR_ARGS -Wall)
set_target_properties(cells_model PROPERTIES SYSTEM ON EXPORT_COMPILE_COMMANDS OFF)

heddle_test(rtl_test USES cells_model heddle_cells)
