find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_library(HEDDLE_EDIT_LIBRARY edit REQUIRED)

heddle_library(heddle_debug USES heddle_driver heddle_trace nlohmann_json::nlohmann_json
  Threads::Threads ${HEDDLE_EDIT_LIBRARY})
