cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "SIMT GPU generator with an OpenCL compiler and a checking simulator")

option(HEDDLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_INSTALL "Add the rules that install Heddle" ${PROJECT_IS_TOP_LEVEL})

include(cmake/heddle.cmake)

# A parent project builds only what it uses of these, unless it installs or tests them too.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT HEDDLE_INSTALL AND NOT HEDDLE_TESTS)
  set(on_demand EXCLUDE_FROM_ALL)
else()
  set(on_demand "")
endif()
foreach(folder support isa compiler gen tb host tools firmware/workloads)
  add_subdirectory(${folder} ${on_demand})
endforeach()

include(cmake/public.cmake)
add_subdirectory(examples/platform ${on_demand})
if(HEDDLE_INSTALL)
  include(cmake/install.cmake)
endif()
if(HEDDLE_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/debian.cmake)
endif()

if(HEDDLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
