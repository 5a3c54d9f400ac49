# What other projects use: heddle::heddle, heddle::driver and heddle::systemc.
#
# The libraries are shared, so that they find libexec/heddle from their own place, and so that the
# static libraries inside them need no export.

# heddle_public_library(NAME FILE library...): heddle::NAME, with all the code of these libraries.
function(heddle_public_library name file)
  set(target heddle_public_${name})
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(heddle::${name} ALIAS ${target})
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME ${file} SOVERSION ${PROJECT_VERSION} INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  if(on_demand)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

heddle_public_library(driver heddle heddle_driver heddle_config heddle_isa heddle_support)
target_link_libraries(heddle_public_driver PUBLIC fmt::fmt PRIVATE heddle_driver heddle_config)
target_compile_features(heddle_public_driver PUBLIC cxx_std_20)
target_include_directories(heddle_public_driver INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:include> $<INSTALL_INTERFACE:include/heddle/detail>)

heddle_public_library(systemc heddle-systemc heddle_tlm heddle_systemc_host)
target_link_libraries(heddle_public_systemc PUBLIC heddle_public_driver heddle_systemc_settings)

# A parent's warnings are not for our headers.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(heddle_public_driver PROPERTIES SYSTEM ON)
endif()

add_executable(heddle::heddle ALIAS heddle)
set_target_properties(heddle PROPERTIES EXCLUDE_FROM_ALL OFF)
add_dependencies(heddle heddle_systemc_device)
add_dependencies(heddle_public_driver heddle_systemc_device)

# Plugins find the headers beside libexec, in a build folder as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/heddle)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/host/include/heddle/plugin.h
     ${PROJECT_BINARY_DIR}/include/heddle/plugin.h SYMBOLIC)

# detail_headers: what the public headers include, and what those include.
file(GLOB unread ${PROJECT_SOURCE_DIR}/host/include/heddle/*.h)
set(detail_headers "")
while(unread)
  list(POP_FRONT unread header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} lines REGEX "^#include \"")
  list(TRANSFORM lines REPLACE "^#include \"(.*)\".*" "\\1")
  foreach(name ${lines})
    if(NOT name IN_LIST detail_headers)
      list(APPEND detail_headers ${name})
      list(APPEND unread ${PROJECT_SOURCE_DIR}/${name})
      set(link ${PROJECT_BINARY_DIR}/include/heddle/detail/${name})
      cmake_path(GET link PARENT_PATH folder)
      file(MAKE_DIRECTORY ${folder})
      file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${link} SYMBOLIC)
    endif()
  endforeach()
endwhile()
