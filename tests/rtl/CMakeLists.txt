find_package(verilator REQUIRED HINTS $ENV{VERILATOR_ROOT})

# A library of its own, so that our warnings do not apply to Verilator's code. Verilator finds the
# cells by name: with a list of files, adding one would break every existing build folder.
add_library(cells_model STATIC)
# The folder's name is relative because Verilator cuts file names at a space.
verilate(cells_model SOURCES cells_top.v VERILATOR_ARGS -Wall -y ../../rtl)
set_target_properties(cells_model PROPERTIES SYSTEM ON EXPORT_COMPILE_COMMANDS OFF)

heddle_test(rtl_test USES cells_model heddle_core mpfr)
# The long runs spend their time in these.
set_source_files_properties(bench.cpp reference.cpp mpfr_test.cpp native_test.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
