heddle_test(debug_test USES heddle_support)
target_compile_definitions(debug_test PRIVATE DAP_PYTHON="${PROJECT_BINARY_DIR}/dap-venv/bin/python")
add_dependencies(debug_test heddle)
