heddle_library(heddle_reference USES heddle_config)

add_executable(heddle_docs EXCLUDE_FROM_ALL refresh/main.cpp)
heddle_target_defaults(heddle_docs)
target_link_libraries(heddle_docs PRIVATE heddle_reference)
set_target_properties(heddle_docs PROPERTIES
  OUTPUT_NAME heddle-docs RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
