# The CMakeLists.txt of a project that uses Heddle. Under that name it would join Heddle's tests.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(HEDDLE_URL)
  include(FetchContent)
  FetchContent_Declare(heddle GIT_REPOSITORY ${HEDDLE_URL} GIT_TAG ${HEDDLE_COMMIT})
  FetchContent_MakeAvailable(heddle)
  add_executable(platform ${heddle_SOURCE_DIR}/examples/platform/main.cpp)
  target_link_libraries(platform PRIVATE heddle::systemc)
else()
  find_package(heddle 0.1 REQUIRED)
endif()

add_executable(saxpy saxpy.cc)
target_link_libraries(saxpy PRIVATE heddle::driver)
add_custom_target(verilog ALL COMMAND heddle::heddle generate -c tiny -o verilog)
