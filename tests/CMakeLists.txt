find_package(GTest REQUIRED)

include(GoogleTest)

# heddle_test(NAME [USES library...] [ENVIRONMENT NAME=VALUE]): one program from the .cpp files of the
# current folder. ctest knows each of its tests, as NAME.Suite.Test, labelled with the top folder.
function(heddle_test name)
  cmake_parse_arguments(ARG "" "ENVIRONMENT" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  heddle_target_defaults(${name})
  # Test bodies run once; optimising them only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE
    HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HEDDLE_PROGRAM="$<TARGET_FILE:heddle>")
  target_link_libraries(${name} PRIVATE ${ARG_USES} GTest::gtest_main GTest::gmock)
  string(REGEX REPLACE "^.*/tests/([^/]+).*" "\\1" label ${CMAKE_CURRENT_SOURCE_DIR})
  if(ARG_ENVIRONMENT)
    set(environment ENVIRONMENT ${ARG_ENVIRONMENT})
  endif()
  gtest_discover_tests(${name} TEST_PREFIX ${name}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label} TIMEOUT 900 ${environment})
endfunction()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
