find_package(Threads REQUIRED)

# heddle_icd_library(NAME source...): the ICD, with further sources that replace the libraries'.
function(heddle_icd_library name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB sources CONFIGURE_DEPENDS ${here}/*.cpp)
  add_library(${name} MODULE ${sources} ${ARGN})
  heddle_target_defaults(${name})
  target_include_directories(${name} SYSTEM PRIVATE ${OPENCL_HEADERS})
  # The dispatch table has its full shape only in the latest version's headers.
  target_compile_definitions(${name} PRIVATE
    CL_TARGET_OPENCL_VERSION=300 HEDDLE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE heddle_service Threads::Threads)
  target_link_options(${name} PRIVATE LINKER:--version-script=${here}/exports.map,-z,nodelete)
endfunction()

heddle_icd_library(heddle_icd)
# The entry points only check and pass on, so -O2 would only slow the build.
target_compile_options(heddle_icd PRIVATE -O1)
target_link_options(heddle_icd PRIVATE LINKER:--no-undefined)
set_target_properties(heddle_icd PROPERTIES
  OUTPUT_NAME heddle-opencl LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
