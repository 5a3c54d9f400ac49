find_package(nlohmann_json REQUIRED)

heddle_library(heddle_report USES heddle_driver)
target_link_libraries(heddle_report PRIVATE nlohmann_json::nlohmann_json)

file(GLOB page CONFIGURE_DEPENDS page/*)
heddle_embed(heddle_report report_page_files ${page})
