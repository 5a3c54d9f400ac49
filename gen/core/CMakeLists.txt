heddle_library(heddle_core USES heddle_policies heddle_memory)
file(GLOB cells CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.v)
heddle_embed(heddle_core cell_files ${cells})
