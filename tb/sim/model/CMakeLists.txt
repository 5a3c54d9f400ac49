heddle_library(heddle_model USES heddle_isa ${CMAKE_DL_LIBS})
heddle_embed(heddle_model model_shim ${CMAKE_CURRENT_SOURCE_DIR}/shim.cpp.in)
