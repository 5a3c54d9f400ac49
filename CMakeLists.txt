cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/heddle.cmake)

add_subdirectory(isa)
add_subdirectory(gen)
add_subdirectory(tb)
add_subdirectory(host)
add_subdirectory(firmware/workloads)

option(HEDDLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
if(HEDDLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
