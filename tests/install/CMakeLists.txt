add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
set_tests_properties(install_test PROPERTIES LABELS install TIMEOUT 900)
