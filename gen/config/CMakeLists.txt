find_package(tomlplusplus REQUIRED)

heddle_library(heddle_config USES heddle_isa)
target_link_libraries(heddle_config PRIVATE tomlplusplus::tomlplusplus)
