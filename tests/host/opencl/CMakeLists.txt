find_library(OPENCL_LOADER OpenCL REQUIRED)
find_package(Threads REQUIRED)

add_library(opencl_loader INTERFACE)
target_link_libraries(opencl_loader INTERFACE ${OPENCL_LOADER} Threads::Threads)
target_compile_definitions(opencl_loader INTERFACE CL_TARGET_OPENCL_VERSION=300
  CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# The tests run twice: with the Verilog in their own process, and under `heddle exec`.
heddle_test(icd_test USES opencl_loader ENVIRONMENT OCL_ICD_VENDORS=$<TARGET_FILE:heddle_icd>)
add_dependencies(icd_test heddle)
add_test(NAME icd_exec_test
  COMMAND heddle exec --device emulator -- $<TARGET_FILE:icd_test> --gtest_brief=1)
set_tests_properties(icd_exec_test PROPERTIES LABELS host TIMEOUT 900)

# `./dev sanitize` builds these. The tests, the library, its service and the driver are
# instrumented; the compiler and the simulators come from the ordinary libraries.
get_target_property(tests icd_test SOURCES)
get_target_property(service heddle_service SOURCES)
get_target_property(driver heddle_driver SOURCES)
foreach(sanitizer address thread)
  heddle_icd_library(heddle_icd_${sanitizer} ${service} ${driver})
  add_executable(icd_${sanitizer}_test ${tests})
  heddle_target_defaults(icd_${sanitizer}_test)
  target_link_libraries(icd_${sanitizer}_test PRIVATE opencl_loader GTest::gtest_main GTest::gmock)
  add_dependencies(icd_${sanitizer}_test heddle heddle_icd_${sanitizer})
  foreach(target heddle_icd_${sanitizer} icd_${sanitizer}_test)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(${target} PRIVATE -fsanitize=${sanitizer} -O0 -g1)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizer})
  endforeach()
endforeach()
