find_package(nlohmann_json REQUIRED)

heddle_test(cuda_test USES heddle_support nlohmann_json::nlohmann_json)
add_dependencies(cuda_test heddle)
