find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

heddle_library(heddle_sweep USES heddle_config)
target_link_libraries(heddle_sweep PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
