add_subdirectory(host)

# NAME.cpp and NAME.cl make bin/workloads/NAME, which carries its kernels as text.
add_custom_target(workloads)
file(GLOB kernel_files CONFIGURE_DEPENDS *.cl)
foreach(kernel_file ${kernel_files})
  cmake_path(GET kernel_file STEM name)
  file(READ ${kernel_file} kernel_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_file})
  configure_file(host/kernel_source.cpp.in ${name}_source.cpp @ONLY)

  add_executable(workload_${name} ${name}.cpp ${CMAKE_CURRENT_BINARY_DIR}/${name}_source.cpp)
  heddle_target_defaults(workload_${name})
  target_link_libraries(workload_${name} PRIVATE workload_host)
  set_target_properties(workload_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/workloads)
  add_dependencies(workloads workload_${name})
endforeach()
