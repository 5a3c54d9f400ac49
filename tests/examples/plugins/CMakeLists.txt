heddle_test(plugins_test USES heddle_support)
target_compile_definitions(plugins_test PRIVATE CARELESS_HOST="$<TARGET_FILE:careless_host>")
add_dependencies(plugins_test heddle careless_host)

# So that the compiler's warnings and clang-tidy see them too.
file(GLOB plugins ${PROJECT_SOURCE_DIR}/examples/plugins/*.cpp ${PROJECT_SOURCE_DIR}/firmware/labs/solutions/*.cpp)
add_library(plugin_sources OBJECT ${plugins})
heddle_target_defaults(plugin_sources)
target_include_directories(plugin_sources PRIVATE ${PROJECT_SOURCE_DIR}/host/include)
target_compile_options(plugin_sources PRIVATE -O0)
set_target_properties(plugin_sources PROPERTIES UNITY_BUILD OFF)
