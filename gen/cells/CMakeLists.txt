heddle_library(heddle_cells USES heddle_isa)
file(GLOB cells CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.v)
heddle_embed(heddle_cells cell_files ${cells})
