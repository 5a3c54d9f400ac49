# The translator is a program of its own, so that nothing else of Heddle links LLVM.
set(libexec ${PROJECT_BINARY_DIR}/libexec/heddle)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(heddle-translator ${sources})
heddle_target_defaults(heddle-translator)
target_include_directories(heddle-translator SYSTEM PRIVATE ${llvm_includedir})
target_link_libraries(heddle-translator PRIVATE ${HEDDLE_LLVM_LIBRARY})
set_target_properties(heddle-translator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libexec})

set(builtins ${PROJECT_SOURCE_DIR}/firmware/builtins)
file(GLOB builtin_sources CONFIGURE_DEPENDS ${builtins}/*.cl)
foreach(source ${builtin_sources})
  cmake_path(GET source STEM name)
  set(options -cl-std=CL1.2)
  if(name MATCHES ^opencl2)
    # Their loops unroll once they are inlined.
    set(options -cl-std=CL2.0 -Xclang -disable-llvm-passes)
  endif()
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${HEDDLE_CLANG} ${options} -target nvptx-- -cl-no-stdinc -include opencl-c.h
      -Xclang -cl-ext=+all -I${PROJECT_SOURCE_DIR} -Wall -Werror
            -O2 -fwrapv -emit-llvm -c ${source} -o ${name}.bc
    DEPENDS ${source} ${builtins}/builtins.h ${PROJECT_SOURCE_DIR}/isa/image_layout.h
            ${PROJECT_SOURCE_DIR}/isa/device_queue.h
    VERBATIM)
  list(APPEND builtin_modules ${name}.bc)
endforeach()
add_custom_command(
  OUTPUT ${libexec}/builtins.bc
  COMMAND ${llvm_bindir}/llvm-link ${builtin_modules} -o ${libexec}/builtins.bc
  DEPENDS ${builtin_modules}
  VERBATIM)
add_custom_target(heddle_builtins DEPENDS ${libexec}/builtins.bc)
