heddle_test(opencl_test USES heddle_opencl heddle_finalizer)
target_compile_definitions(opencl_test
  PRIVATE HEDDLE_PIGLIT="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/piglit")
