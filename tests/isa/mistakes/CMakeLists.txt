find_package(nlohmann_json REQUIRED)

heddle_test(mistakes_test USES heddle_driver heddle_config nlohmann_json::nlohmann_json)
add_dependencies(mistakes_test heddle)
