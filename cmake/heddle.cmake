# Compiler settings and the helpers that every folder's CMakeLists.txt uses.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(heddle_warnings -Wall -Wextra -Wconversion)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  list(APPEND heddle_warnings -Werror)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  endif()
else()
  # The checkers run in every cycle, so they are optimised even if the parent names no build type.
  add_compile_options($<$<CONFIG:>:-O2>)
endif()

# Reading the standard headers is half of the work on each file. Compiling a folder's files together
# therefore halves a cold build, but slows the next one after an edit.
set(HEDDLE_UNITY "$ENV{HEDDLE_UNITY}" CACHE BOOL "Compile each folder's files together")
set(CMAKE_UNITY_BUILD ${HEDDLE_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_package(fmt REQUIRED)

function(heddle_target_defaults target)
  target_compile_options(${target} PRIVATE ${heddle_warnings})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${target} PUBLIC fmt::fmt)
endfunction()

# heddle_library(NAME [USES library...] [ALONE file...]): the .cpp files of the current folder. Those
# after ALONE are compiled by themselves.
function(heddle_library name)
  cmake_parse_arguments(ARG "" "" "USES;ALONE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  set_property(SOURCE ${ARG_ALONE} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  heddle_target_defaults(${name})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
endfunction()

# heddle_embed(TARGET FUNCTION file...): compiles text files into TARGET, so that an installed
# program needs no checkout. Declare `std::span<const EmbeddedFile> heddle::FUNCTION()` to use them.
function(heddle_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DFILES=${ARGN}" -P ${script}
    DEPENDS ${ARGN} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_property(SOURCE ${output} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Adds each subfolder that has a CMakeLists.txt.
function(heddle_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
