# Finds LLVM, clang and libclc of one version, whatever a distribution calls them.
set(llvm_version 19)

function(heddle_check_version suits program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE said ERROR_QUIET)
  if(NOT said MATCHES "(^|version )${llvm_version}\\.")
    set(${suits} FALSE PARENT_SCOPE)
  endif()
endfunction()

file(GLOB llvm_folders /usr/lib*/llvm*/bin /usr/lib*/llvm/*/bin /opt/llvm*/bin)
find_program(HEDDLE_LLVM_CONFIG NAMES llvm-config-${llvm_version} llvm-config PATHS ${llvm_folders}
             VALIDATOR heddle_check_version)
if(NOT HEDDLE_LLVM_CONFIG)
  message(FATAL_ERROR "Heddle needs LLVM ${llvm_version} with its headers. If it is installed, "
                      "name its llvm-config with -DHEDDLE_LLVM_CONFIG=PATH.")
endif()
foreach(part bindir includedir libdir)
  execute_process(COMMAND ${HEDDLE_LLVM_CONFIG} --${part} OUTPUT_VARIABLE llvm_${part}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(HEDDLE_LLVM_LIBRARY NAMES LLVM-${llvm_version} LLVM HINTS ${llvm_libdir} REQUIRED)
find_program(HEDDLE_CLANG NAMES clang-${llvm_version} clang HINTS ${llvm_bindir}
             VALIDATOR heddle_check_version REQUIRED)

# Bitcode names the version that wrote it.
function(heddle_check_bitcode suits file)
  file(STRINGS ${file} versions REGEX "${llvm_version}\\.[0-9]+\\.[0-9]+")
  if(NOT versions)
    set(${suits} FALSE PARENT_SCOPE)
  endif()
endfunction()

# The versions of libclc exclude each other, and Mesa's OpenCL driver may need another. So Heddle
# keeps a copy of the one file that it uses, and unpacks Debian's package without installing it.
set(unpacked ${PROJECT_BINARY_DIR}/libclc)
macro(heddle_find_libclc)
  find_file(HEDDLE_LIBCLC nvptx--.bc PATHS ${unpacked}/usr ${llvm_libdir}/.. ${CMAKE_SYSTEM_PREFIX_PATH}
            PATH_SUFFIXES lib/clc lib64/clc share/clc VALIDATOR heddle_check_bitcode)
endmacro()
if(NOT EXISTS "${HEDDLE_LIBCLC}")
  unset(HEDDLE_LIBCLC CACHE)
endif()
heddle_find_libclc()
if(NOT HEDDLE_LIBCLC)
  file(MAKE_DIRECTORY ${unpacked})
  execute_process(COMMAND apt-get download -qq libclc-${llvm_version} WORKING_DIRECTORY ${unpacked}
                  ERROR_QUIET)
  file(GLOB packages ${unpacked}/*.deb)
  foreach(package ${packages})
    execute_process(COMMAND dpkg-deb --extract ${package} ${unpacked})
  endforeach()
  heddle_find_libclc()
endif()
if(NOT HEDDLE_LIBCLC)
  message(FATAL_ERROR "Heddle needs the file nvptx--.bc of libclc ${llvm_version}. On Debian, run "
                      "apt-get update. Elsewhere, unpack it and add -DHEDDLE_LIBCLC=FILE.")
endif()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/heddle)
file(REAL_PATH ${HEDDLE_LIBCLC} libclc)
configure_file(${libclc} ${PROJECT_BINARY_DIR}/libexec/heddle/libclc.bc COPYONLY)
cmake_path(GET libclc PARENT_PATH folder)
set(licence ${folder}/../../share/doc/libclc-${llvm_version}/copyright)
if(EXISTS ${licence})
  configure_file(${licence} ${PROJECT_BINARY_DIR}/libexec/heddle/libclc.copyright COPYONLY)
endif()
