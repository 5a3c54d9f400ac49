include(${PROJECT_SOURCE_DIR}/cmake/llvm.cmake)
heddle_add_subfolders()
