# A copy of this folder is a project of its own, which finds an installed Heddle.
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(platform LANGUAGES CXX)
  find_package(heddle REQUIRED)
endif()

add_executable(heddle-platform main.cpp)
target_link_libraries(heddle-platform PRIVATE heddle::systemc)
set_target_properties(heddle-platform PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(COMMAND heddle_target_defaults)
  heddle_target_defaults(heddle-platform)
endif()
