find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
set(labs ${PROJECT_SOURCE_DIR}/firmware/labs)

# The program as a student has it after the scheduler lab: the linker takes the solution instead of
# the library's caws.
add_executable(lab_heddle ${labs}/solutions/policy.cpp $<TARGET_OBJECTS:heddle>)
heddle_target_defaults(lab_heddle)
target_compile_options(lab_heddle PRIVATE -O0)
target_link_libraries(lab_heddle PRIVATE $<TARGET_GENEX_EVAL:heddle,$<TARGET_PROPERTY:heddle,LINK_LIBRARIES>>)
set_target_properties(lab_heddle PROPERTIES OUTPUT_NAME heddle)
add_dependencies(lab_heddle heddle)

add_library(lab_policy_start OBJECT ${labs}/policy.cpp)
heddle_target_defaults(lab_policy_start)
target_compile_options(lab_policy_start PRIVATE -O0)

heddle_test(labs_test USES heddle_support)
target_compile_definitions(labs_test PRIVATE
  LAB_PROGRAM="$<TARGET_FILE:lab_heddle>")
add_dependencies(labs_test lab_heddle lab_policy_start)
